"""The rivals of V2S (thesis, 5.5.4 and 5.5.5)."""

import numpy as np
from scipy import sparse

from ripplerank.arrays import Array
from ripplerank.models.v2s.observations import Factors, Observations, proportions, ratio

FANS = "FanOut, FanIn"

# CTR's confidence in a repost and in its absence, and its pulls on readers and on posts.
_SURE, _UNSURE, _READER_PULL, _POST_PULL = 1.0, 0.01, 0.01, 100.0
_CTR_ROUNDS = 5


def counted(seen: Observations) -> dict[str, Factors]:
    """The baselines that are products of shares of posts and reposts (eqs. 5.2 to 5.7)."""
    wrote, was_reposted = seen.by_author(np.ones(len(seen.author))), seen.by_author(seen.reposts)
    spread, adopted = proportions(was_reposted), proportions(seen.by_reader(seen.reposted))
    fan_out = ratio(spread, proportions(wrote))
    fan_in = ratio(adopted, proportions(seen.by_reader()))
    propagation = proportions(was_reposted.sum(axis=0))
    posts = np.bincount(seen.topics[seen.shares > 0], minlength=seen.topic_count)
    anyone, anything = np.ones(spread.shape), np.ones(seen.topic_count)
    by_topic = {
        "global popularity": proportions(wrote.sum(axis=0)),
        "propagation popularity": propagation,
        "viral coefficient": ratio(was_reposted.sum(axis=0), posts),
    }
    return {
        **{f"{FANS}, {name}": Factors(fan_out, one, fan_in) for name, one in by_topic.items()},
        "TB_r": Factors(anyone, anything, adopted),
        "TB_sr": Factors(spread, anything, adopted),
        "TB_tr": Factors(anyone, propagation, adopted),
        "TB_str": Factors(spread, propagation, adopted),
    }


def ctr(seen: Observations) -> Factors:
    """Collaborative topic regression (Wang and Blei, 2011), with the posts' topics held fixed.
    A new post has no offset from its topics, so only the readers' vectors are needed."""
    pairs = seen.reader[seen.reposted], seen.post[seen.reposted]
    shape = len(seen.people), len(seen.author)
    reposts = sparse.csr_array((np.ones(len(pairs[0])), pairs), shape)
    posts = mixes = seen.mixes.toarray()
    origin = np.zeros((len(seen.people), seen.topic_count))
    for _ in range(_CTR_ROUNDS):
        readers = _least_squares(reposts, posts, origin, _READER_PULL)
        posts = _least_squares(reposts.T.tocsr(), readers, mixes, _POST_PULL)
    return Factors(np.ones(readers.shape), np.ones(seen.topic_count), readers)


def _least_squares(reposts: sparse.csr_array, others: Array, centres: Array, pull: float) -> Array:
    common = _UNSURE * others.T @ others + pull * np.eye(others.shape[1])
    targets = _SURE * (reposts @ others) + pull * centres
    found: Array = np.linalg.solve(common, targets.T).T
    for row in np.flatnonzero(np.diff(reposts.indptr)):
        met = others[reposts.indices[reposts.indptr[row] : reposts.indptr[row + 1]]]
        found[row] = np.linalg.solve(common + (_SURE - _UNSURE) * met.T @ met, targets[row])
    return found


def pair_rates(seen: Observations, unseen: Observations) -> Array:
    """Not in the thesis: how often this reader has reposted this author, with no topics at all.
    One imagined post at the overall rate smooths it."""
    old, new = (one.reader.astype(np.int64) << 32 | one.author[one.post] for one in (seen, unseen))
    pairs, pair = np.unique(np.append(old, new), return_inverse=True)
    reposts = np.bincount(pair[: len(old)], seen.reposted, len(pairs)) + seen.reposted.mean()
    readings = np.bincount(pair[: len(old)], minlength=len(pairs)) + 1
    return np.asarray((reposts / readings)[pair[len(old) :]])
