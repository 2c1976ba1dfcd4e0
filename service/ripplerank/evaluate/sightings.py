"""ASC-HDP beside its ablations and its rivals, on what readers go on to repost."""

from collections.abc import Iterator

import numpy as np
from sklearn import metrics

from ripplerank.arrays import Array
from ripplerank.models.follows import follows_of
from ripplerank.models.options import Progress
from ripplerank.models.reposts import baselines, sightings
from ripplerank.models.reposts.content import learn_content
from ripplerank.models.reposts.habits import Habits
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.reposts.terms import Calibration, chosen, terms_of
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell, Table
from ripplerank.models.timelines import cut_off
from ripplerank.models.topics.learning import corpus_of, learn_topics

# Whether each uses the author, the structure and recency.
_VARIANTS = {
    "ASC-{}": (True, True, True),
    "ASC-{} w/o t": (True, True, False),
    "AC-{}": (True, False, True),
    "SC-{}": (False, True, True),
    "C-{}": (False, False, False),
}


def compare(
    stream: Stream, cut: int, options: ReaderOptions, seed: int, progress: Progress
) -> Table:
    """Every method is treated as `fit reposts` treats ASC: learnt on the older part of the past,
    calibrated on the newer, and learnt again on both."""
    past = stream.between(until=cut)
    follows = follows_of(past, contacts=options.contacts)
    seen, test = sightings.split(stream, follows, cut, options)
    early, late = sightings.split(
        past, follows, cut_off(past, sightings.DEVELOPMENT_SHARE), options
    )
    topics = learn_topics(*corpus_of(past, options), options, seed, progress)
    bags = sightings.bags_by_row(stream, topics, seen, test, early, late)

    def evidence(old: Sightings, new: Sightings) -> Iterator[tuple[str, Array]]:
        habits = Habits.learn(old)
        for kind in ("hdp", "lda"):
            content = learn_content(
                old, bags, len(topics.vocabulary), kind, options, seed, progress
            )
            terms = terms_of(habits, content, new, bags)
            for name, uses in _VARIANTS.items():
                yield name.format(kind.upper()), terms * chosen(*uses)
            yield f"ASC-{kind.upper()}, terms unweighted", terms.sum(axis=1, keepdims=True)
        yield from baselines.evidence(stream, topics, bags, old, new, seed).items()
        yield "the pair's past rate", terms[:, :2].sum(axis=1, keepdims=True)

    rows: list[list[Cell]] = []
    for (name, tuning), (_, testing) in zip(
        evidence(early, late), evidence(seen, test), strict=True
    ):
        calibration = Calibration.learn(tuning, late.reposted)
        chances = calibration.chances(testing)
        said = chances >= _best_threshold(late.reposted, calibration.chances(tuning))
        scores = metrics.precision_recall_fscore_support(
            test.reposted, said, average="binary", zero_division=0
        )
        area = metrics.average_precision_score(test.reposted, chances)
        rows.append([name, *map(float, scores[:3]), float(area)])
    note = (
        f"{len(np.unique(seen.reader)):,} readers. Learnt from {len(seen.row):,} sightings with "
        f"{seen.reposted.sum():,} reposts, and tested on {len(test.row):,} later ones with "
        f"{test.reposted.sum():,}."
    )
    return Table("Predicting reposts", ["method", "precision", "recall", "F1", "AUPRC"], rows, note)


def _best_threshold(reposted: Array, chances: Array) -> float:
    precision, recall, thresholds = metrics.precision_recall_curve(reposted, chances)
    f1 = 2 * precision * recall / (precision + recall).clip(1e-12)
    return float(thresholds[f1[:-1].argmax()])
