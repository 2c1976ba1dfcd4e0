"""V2S beside its rivals: on what readers go on to repost, and on what a generator planted."""

from collections.abc import Iterator

import numpy as np

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.options import Progress, silent
from ripplerank.models.v2s import baselines, rankings
from ripplerank.models.v2s.loss import Loss
from ripplerank.models.v2s.observations import Factors, Observations
from ripplerank.models.v2s.options import V2SOptions
from ripplerank.simulate.topical import TopicalNetwork


def _fits(
    seen: Observations, options: V2SOptions, progress: Progress
) -> tuple[dict[str, Factors], Factors]:
    """Both forms of V2S, and how much was observed of each score."""
    fits = {}
    for name, form in (("V2S_B", "bernoulli"), ("V2S_F", "squared")):
        loss = Loss(seen, options, form)
        fits[name] = loss.minimum(options.iterations, progress)
    return fits, loss.split(loss.exposure)


def auprcs(
    seen: Observations, unseen: Observations, options: V2SOptions, seed: int, progress: Progress
) -> dict[str, tuple[float, float]]:
    """Each method's global and personalised average precision on the unseen observations."""
    if not unseen.reposted.any():
        raise InputError(
            "no known reader reposts a followee after the cut-off: "
            "raise --test-share, lower --contacts, or give more events"
        )
    methods = _fits(seen, options, progress)[0] | baselines.counted(seen)
    methods["CTR"] = baselines.ctr(seen)
    ratings = {name: factors.rate(unseen) for name, factors in methods.items()}
    ratings["the pair's past rate"] = baselines.pair_rates(seen, unseen)
    ratings["chance"] = np.zeros(len(unseen))
    shuffle = np.random.default_rng(seed).random(len(unseen))
    everyone = np.zeros(len(unseen), int)
    return {
        name: (
            mean_average_precision(everyone, unseen.reposted, rated, shuffle),
            mean_average_precision(unseen.reader, unseen.reposted, rated, shuffle),
        )
        for name, rated in ratings.items()
    }


def mean_average_precision(group: Array, hit: Array, rated: Array, shuffle: Array) -> float:
    """Over the groups that have a hit, all at once. `shuffle` breaks ties."""
    order = np.lexsort((shuffle, -rated, group))
    group, hits = group[order], np.flatnonzero(hit[order])
    owner = group[hits]
    found = np.arange(len(hits)) - np.searchsorted(owner, owner) + 1
    precision = found / (hits - np.searchsorted(group, owner) + 1)
    counts = np.bincount(owner)
    return float(np.mean(np.bincount(owner, precision)[counts > 0] / counts[counts > 0]))


def precisions(network: TopicalNetwork, seed: int) -> Iterator[tuple[str, str, float]]:
    seen, options, random = network.observations, V2SOptions(), np.random.default_rng(seed)
    authors, readers = rankings.rankable(seen, options.min_topic_posts)

    def precision(scores: Array, planted: Array) -> float:
        """Of as many top places as were planted, averaged over the columns."""
        place = np.argsort(np.lexsort((random.random(scores.shape), -scores), axis=0), axis=0)
        size = planted.sum(axis=0)
        return float(np.mean((planted & (place < size)).sum(axis=0)[size > 0] / size[size > 0]))

    fits, exposure = _fits(seen, options, silent)
    topics = {name: rankings.topic_virality(one, exposure) for name, one in fits.items()}
    for name, factors in baselines.counted(seen).items():
        if name.startswith(baselines.FANS):
            topics[name.removeprefix(f"{baselines.FANS}, ")] = factors.topic
            fits[baselines.FANS] = factors
    for name, (virality, _, susceptibility) in fits.items():
        viral, susceptible = np.where(authors, virality, -1), np.where(readers, susceptibility, -1)
        yield "viral users", name, precision(viral, network.viral_users)
        yield "susceptible users", name, precision(susceptible, network.susceptible_users)
    for name, scores in topics.items():
        yield "viral topics", name, precision(scores[:, None], network.viral_topics[:, None])
