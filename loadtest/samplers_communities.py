"""CBS and GBT for `samplers.py`. Their sweeps sample behaviours too, but only words are counted."""

from functools import partial

import numpy as np

from ripplerank.models.activity import ActivityOptions, activity_of
from ripplerank.models.communities import sampler as cbs_sampler
from ripplerank.models.realms import sampler as gbt_sampler
from ripplerank.models.topics.options import TopicOptions

TOPICS = (ActivityOptions().topics, 80)  # the default, and the thesis's


def _activity(bench):
    options = ActivityOptions(min_user_posts=TopicOptions().min_user_posts)
    activity = activity_of(bench.stream, options)
    assert len(activity.posts.bags.words) == bench.tokens
    return activity


def cbs(bench):
    activity, random = _activity(bench), np.random.default_rng(0)
    users = np.union1d(activity.posts.author, activity.behaviours.user)
    sentiment = random.integers(3, size=activity.posts.bags.size)  # any costs the same
    for topics in TOPICS:
        camps = cbs_sampler.start_camps(activity, users, np.full(len(users), -1), 2, random)
        talk = cbs_sampler.start_talk(activity, sentiment, users, camps, topics, random)
        sweep = partial(cbs_sampler.sweep, camps, talk, cbs_sampler.Priors(50 / topics))
        bench.report("CBS", sweep, bench.tokens, bench.tomotopy("LDA", topics))


def gbt(bench):
    activity, random = _activity(bench), np.random.default_rng(0)
    acts = activity.posts.bags.size + len(activity.behaviours.user)
    for topics in TOPICS:
        _, chain = gbt_sampler.start(
            activity, random.integers(topics, size=acts), topics, 3, random
        )
        sweep = partial(gbt_sampler.sweep, chain, gbt_sampler.Priors(50 / topics, 1 / 3, 1.0))
        bench.report("GBT", sweep, bench.tokens, bench.tomotopy("LDA", topics))


CASES = {"cbs": cbs, "gbt": gbt}
