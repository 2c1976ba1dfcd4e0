"""Running a chain of CBS, from a good start to its estimates."""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.models.activity import Activity, ActivityOptions, Posts
from ripplerank.models.communities import sampler
from ripplerank.models.estimates import averaged, smoothed, top_words
from ripplerank.models.options import Progress
from ripplerank.models.sampling import tally

_STARTS = 10
_START_SWEEPS = 20
_SAMPLES = 10


def learn_communities(
    activity: Activity,
    sentiment: Array,
    labels: Array,
    communities: int,
    options: ActivityOptions,
    seed: int,
    progress: Progress,
) -> dict[str, Array]:
    """`labels` has the known community of each user of the stream, or -1. The result's `belief`
    has a row for each such user, of zeros for one about whom there is no evidence."""
    random, priors = np.random.default_rng(seed), sampler.Priors(50 / options.topics)
    posts = activity.posts
    users = np.union1d(
        np.append(posts.author, activity.behaviours.user), np.flatnonzero(labels >= 0)
    )
    camps = _best_start(activity, users, labels[users], communities, priors, random, progress)
    talk = sampler.start_talk(activity, sentiment, users, camps, options.topics, random)
    writers, author = np.unique(posts.author, return_inverse=True)

    def sweep(number: int) -> None:
        sampler.sweep(camps, talk, priors)
        progress("sampling communities", number, options.sweeps)

    def estimates() -> dict[str, Array]:
        mixes = tally((author, talk.topic), (len(writers), options.topics))
        return {
            "belief": camps.belief,
            "adopters": camps.counts,
            "feelings": talk.feelings,
            "word_topics": talk.word_topics,
            "interests": smoothed(mixes, priors.topic, axis=1),
        }

    means = averaged(sweep, estimates, options.sweeps, _SAMPLES)
    belief = np.zeros((len(labels), communities))
    belief[users] = means["belief"]
    # The labelled communities keep their places, and the rest follow from the largest.
    named = labels.max(initial=-1) + 1
    order = np.append(np.arange(named), named + np.argsort(-belief.sum(axis=0)[named:]))
    return {
        "belief": belief[:, order].astype(np.float32),
        "adopters": means["adopters"][:, order].astype(np.float32),
        "feelings": means["feelings"][:, order],
        "topic_words": top_words(means["word_topics"], posts.vocabulary),
        "writers": writers,
        "interests": means["interests"].astype(np.float32),
    }


def _best_start(
    activity: Activity,
    users: Array,
    labels: Array,
    communities: int,
    priors: sampler.Priors,
    random: np.random.Generator,
    progress: Progress,
) -> sampler.Camps:
    """A chain keeps the first split that it finds, so several are tried, on behaviours alone."""
    silent = activity._replace(posts=Posts.none())

    def attempt(number: int) -> sampler.Camps:
        progress("choosing a start", number, _STARTS)
        camps = sampler.start_camps(activity, users, labels, communities, random)
        talk = sampler.start_talk(silent, np.zeros(0, int), users, camps, 1, random)
        for _ in range(_START_SWEEPS):
            sampler.sweep_communities(camps, talk, priors)
        return camps

    attempts = map(attempt, range(_STARTS))
    return max(attempts, key=lambda camps: sampler.behaviour_evidence(camps, priors))
