"""Rising items: those that many more accounts are using now than usually do.

"Now" is the sixth of a half-life up to the clock, and "usually" the 18 such windows before it,
less the latest two, so that a burst does not become its own baseline.
The windows slide with the clock, so midnight is a moment like any other.
"""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.engine.activity import uses_of
from ripplerank.engine.engine import Engine
from ripplerank.engine.top import best, significant
from ripplerank.events.items import kind_of
from ripplerank.rankings import TopList
from ripplerank.times import DAY

_WINDOWS = 18
_GAP = 2
_LEAST_ACCOUNTS = 3
_LEAST_GROWTH = 1.5
_SWING = 0.25  # how far a steady item's count strays from its mean, beyond Poisson noise


def rising(engine: Engine, k: int, among: Array | bool = True) -> TopList:
    """An item's score is its accounts above its baseline, in standard deviations."""
    scores, vocabulary = engine.settle(), engine.ledger.vocabulary
    clock, size = engine.clock.read().time or 0, len(vocabulary.keys)
    window = max((engine.parameters.half_life or DAY) // 6, 1)
    used, item = uses_of(engine, np.ones(size, bool), clock - (_WINDOWS + 1) * window)
    rows = engine.ledger.rows
    age = (clock - rows.time[used]) // window
    users = len(engine.ledger.accounts.ids)
    # An account counts once for an item in each window, however much it posts.
    uses = np.sort((age * size + item) * users + rows.user[used])
    age, item = np.divmod(uses[np.diff(uses, prepend=-1) != 0] // users, size)
    now = np.bincount(item[age == 0], minlength=size)
    oldest = int(age.max(initial=1))
    gap = min(_GAP, oldest // 3)  # a young stream has few windows to spare
    before = np.bincount(item[age > gap], minlength=size)

    # When the whole stream is busier than usual, as it is every day, so is each steady item.
    busier = int(now.sum()) / max(int(before.sum()), 1)
    baseline = before * max(1 / (oldest - gap), busier)
    surprise = (now - baseline) / np.sqrt(1 + baseline + (_SWING * baseline) ** 2)
    risen = among & (now >= _LEAST_ACCOUNTS) & (now >= _LEAST_GROWTH * baseline)
    picked, rounded = best(surprise, risen, 1.0, vocabulary.keys.column(), k)
    keys = vocabulary.keys.column().take(picked).to_pylist()
    return TopList(
        ids=keys,
        names=vocabulary.labels(picked).to_pylist(),
        scores=rounded.tolist(),
        weights=significant(scores.totals.items[picked] / scores.unit).tolist(),
        reach=now[picked].tolist(),
        kinds=[kind_of(key) for key in keys],
        baselines=significant(baseline[picked]).tolist(),
    )
