"""Running a chain of GBT to its estimates."""

import numpy as np
from scipy.special import entr

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.activity import Activity, ActivityOptions
from ripplerank.models.estimates import averaged, smoothed, top_words
from ripplerank.models.options import Progress
from ripplerank.models.realms import sampler
from ripplerank.models.sampling import tally

SAMPLES = 5

_ACTS_PER_WEIGHT = 50
_ROUGH_SWEEPS = 20


def active(activity: Activity, least: int) -> Activity:
    """Without the users who have no post and too few behaviours to show a mix of interests."""
    user = activity.behaviours.user
    enough = (np.bincount(user)[user] >= least) | np.isin(user, activity.posts.author)
    if not enough.any() and not activity.posts.bags.size:
        raise InputError(
            f"no user has {least} usable posts or shared behaviours; lower --min-user-posts"
        )
    return activity._replace(behaviours=activity.behaviours.keeping(enough))


def learn_realms(
    activity: Activity,
    realms: int,
    sparsity: float | None,
    options: ActivityOptions,
    seed: int,
    progress: Progress,
) -> dict[str, Array]:
    random = np.random.default_rng(seed)
    priors = sampler.Priors(50 / options.topics, 1 / max(realms, 1), 0.0)
    topic = _first_topics(activity, options.topics, priors, random)
    users, chain = sampler.start(activity, topic, options.topics, realms, random)
    if sparsity is None:
        # One act moves a topic's entropy by about one over its size, so the weight keeps pace.
        sparsity = max(1, len(chain.topic) / options.topics / _ACTS_PER_WEIGHT)
    user = np.repeat(np.arange(len(users)), np.diff(chain.first_act))

    def sweep(number: int) -> None:
        # Regularising topics that are still noise would tie them to sources at random.
        settled = number > options.sweeps // 3
        sampler.sweep(chain, priors._replace(sparsity=float(sparsity * settled)))
        progress("sampling realms", number, options.sweeps)

    def estimates() -> dict[str, Array]:
        own = chain.source == 0
        used = tally((user, chain.source), (len(users), realms + 1))
        mixes = tally((user[own], chain.topic[own]), (len(users), options.topics))
        coins = np.stack([used[:, 0], used[:, 1:].sum(axis=1)])
        return {
            "interests": smoothed(mixes, priors.topic, axis=1),
            "dependence": smoothed(coins, priors.coin)[1],
            "user_realms": smoothed(used[:, 1:], priors.realm, axis=1),
            "source_topics": chain.source_topics,
            "counts": chain.counts,
        }

    means = averaged(sweep, estimates, options.sweeps, SAMPLES)
    words, adopters = np.split(means.pop("counts"), [chain.bounds[1]])
    order = np.argsort(-means["source_topics"][1:].sum(axis=1), kind="stable")
    means["source_topics"] = means["source_topics"][np.append(0, order + 1)]
    means["user_realms"] = means["user_realms"][:, order]
    means["topic_behaviours"] = adopters
    return {name: mean.astype(np.float32) for name, mean in means.items()} | {
        "writers": users,
        "topic_words": top_words(words, activity.posts.vocabulary),
    }


def _first_topics(
    activity: Activity, topics: int, priors: sampler.Priors, random: np.random.Generator
) -> Array:
    """Rough topics for the posts, and for a behaviour that of the post that shows it. Only users'
    mixes tie the two, so from a random start they would settle in unrelated topics."""
    posts, behaviours = activity
    topic = random.integers(topics, size=posts.bags.size + len(behaviours.user))
    if posts.bags.size:
        wordy = Activity(posts, behaviours.keeping(np.zeros(0, int)))
        _, chain = sampler.start(wordy, topic, topics, 0, random)
        for _ in range(_ROUGH_SWEEPS):
            sampler.sweep(chain, priors)
        by_row = np.full(max(posts.rows.max(), behaviours.row.max(initial=0)) + 2, -1)
        by_row[posts.rows] = chain.topic
        known = np.append(chain.topic, by_row[behaviours.row])
        topic = np.where(known >= 0, known, topic)
    return topic


def entropies(source_topics: Array) -> tuple[float, float]:
    """The means over the topics of what the regulariser lowers: the entropy of a topic's division
    between users' own interests and the realms, and that of its division among the realms."""
    own, shared = source_topics[0], source_topics[1:]
    coin, realm = (
        float(entr(smoothed(counts, 1e-9))[:, counts.any(axis=0)].sum() / len(own))
        for counts in (np.stack([own, shared.sum(axis=0)]), shared)
    )
    return coin, realm
