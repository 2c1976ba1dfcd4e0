"""CBS by collapsed Gibbs sampling.

A user has one community and a mix of topics of their own. A post draws its topic from that mix, its
words from the topic, and its sentiment from what the community feels about the topic. Behaviours
are drawn from the community, each kind from a distribution of its own.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from ripplerank.arrays import Array
from ripplerank.engine.jit import inlined, kernel
from ripplerank.models.activity import Activity
from ripplerank.models.sampling import (
    add_block_logs,
    count_block,
    draw,
    draw_logs,
    generator,
    tally,
    weigh_block,
)
from ripplerank.models.text import Bags

_SENTIMENTS = 3


class Priors(NamedTuple):
    topic: float  # alpha
    word: float = 0.01  # beta
    community: float = 5.0  # tau
    sentiment: float = 5.0  # eta
    behaviour: float = 0.5  # gamma; the thesis's 0.01 lets a rare behaviour outweigh the rest


class Camps(NamedTuple):
    """The half of a chain that concerns communities. Its users are numbered from 0."""

    community: Array  # by user
    labelled: Array  # by user: their community is known
    belief: Array  # by user and community: the probabilities of the last draw
    sizes: Array
    starts: Array  # of a bag for each user and kind
    adopted: Array  # numbered within their kind
    bounds: Array  # the rows of `counts` that each kind has
    counts: Array  # by behaviour and community
    totals: Array  # by kind and community
    state: Array


class Talk(NamedTuple):
    """The half that concerns posts."""

    first_post: Array  # by user
    starts: Array
    words: Array
    sentiment: Array  # by post
    topic: Array  # by post
    word_topics: Array
    topic_totals: Array
    feelings: Array  # posts by sentiment, community and topic
    feeling_totals: Array  # by community and topic


def start_camps(
    activity: Activity, users: Array, labels: Array, communities: int, random: np.random.Generator
) -> Camps:
    """`users` ascend, and `labels` has the community of each, or -1. The rest start at random."""
    behaviours, bounds = activity.behaviours, activity.behaviours.bounds
    user, kind = np.searchsorted(users, behaviours.user), behaviours.kind[behaviours.adopted]
    kinds = len(bounds) - 1
    bags = Bags.of(user * kinds + kind, behaviours.adopted - bounds[kind], len(users) * kinds)
    community = np.where(labels >= 0, labels, random.integers(communities, size=len(users)))
    return Camps(
        community=community,
        labelled=labels >= 0,
        belief=(community[:, None] == np.arange(communities)).astype(float),
        sizes=np.bincount(community, minlength=communities),
        starts=bags.starts,
        adopted=bags.words,
        bounds=bounds,
        counts=tally((behaviours.adopted, community[user]), (bounds[-1], communities)),
        totals=tally((kind, community[user]), (kinds, communities)),
        state=generator(random),
    )


def start_talk(
    activity: Activity,
    sentiment: Array,
    users: Array,
    camps: Camps,
    topics: int,
    random: np.random.Generator,
) -> Talk:
    posts = activity.posts
    author = np.searchsorted(users, posts.author)
    topic = random.integers(topics, size=len(author), dtype=np.int32)
    shape = len(posts.vocabulary), topics
    word_topics = tally((posts.bags.words, topic[posts.bags.owners]), shape)
    feelings = tally(
        (sentiment, camps.community[author], topic), (_SENTIMENTS, len(camps.sizes), topics)
    )
    return Talk(
        np.searchsorted(author, np.arange(len(users) + 1)),
        *(posts.bags.starts, posts.bags.words, sentiment.astype(np.int32), topic),
        word_topics=word_topics,
        topic_totals=word_topics.sum(axis=0, dtype=np.int32),
        feelings=feelings,
        feeling_totals=feelings.sum(axis=0, dtype=np.int32),
    )


def behaviour_evidence(camps: Camps, priors: Priors) -> float:
    """The log probability of the communities and the behaviours, up to a constant."""
    mass = np.diff(camps.bounds) * priors.behaviour
    return float(
        gammaln(camps.sizes + priors.community).sum()
        + gammaln(camps.counts + priors.behaviour).sum()
        - gammaln(camps.totals + mass[:, None])[mass > 0].sum()
    )


def sweep(camps: Camps, talk: Talk, priors: Priors) -> None:
    _sweep_topics(camps, talk, priors)
    sweep_communities(camps, talk, priors)


@kernel
def _sweep_topics(camps: Camps, talk: Talk, priors: Priors) -> None:
    """Eq. 6.2."""
    weights, mix = np.empty(len(talk.topic_totals)), np.empty(len(talk.topic_totals))
    for user in range(len(camps.community)):
        first, end = talk.first_post[user], talk.first_post[user + 1]
        if first == end:
            continue
        for topic in range(len(mix)):
            mix[topic] = priors.topic
        for post in range(first, end):
            mix[talk.topic[post]] += 1
        for post in range(first, end):
            _resample_topic(talk, priors, post, camps.community[user], mix, weights, camps.state)


@inlined
def _resample_topic(
    talk: Talk, priors: Priors, post: int, community: int, mix: Array, weights: Array, state: Array
) -> None:
    block = talk.words[talk.starts[post] : talk.starts[post + 1]]
    felt, totals = talk.feelings[talk.sentiment[post], community], talk.feeling_totals[community]
    mix[talk.topic[post]] -= 1
    _count_feeling(talk, post, community, -1)
    count_block(talk.word_topics, talk.topic_totals, block, talk.topic[post], -1)
    mass = _SENTIMENTS * priors.sentiment
    for topic in range(len(weights)):
        weights[topic] = mix[topic] * (felt[topic] + priors.sentiment) / (totals[topic] + mass)
    weigh_block(weights, talk.word_topics, talk.topic_totals, block, priors.word)
    talk.topic[post] = draw(weights, state)
    mix[talk.topic[post]] += 1
    _count_feeling(talk, post, community, 1)
    count_block(talk.word_topics, talk.topic_totals, block, talk.topic[post], 1)


@kernel
def sweep_communities(camps: Camps, talk: Talk, priors: Priors) -> None:
    """Eq. 6.1, with each sentiment normalised over the three sentiments and not, as printed, over
    the communities, and with all of the user's counts taken out first."""
    logs, scratch = np.empty(len(camps.sizes)), np.empty(len(camps.sizes))
    own = np.zeros((len(talk.topic_totals), _SENTIMENTS), np.int32)
    room = np.empty(len(talk.topic), np.int32)
    for user in range(len(camps.community)):
        if camps.labelled[user]:
            continue
        _count_user(camps, talk, user, -1)
        for community in range(len(logs)):
            logs[community] = np.log(camps.sizes[community] + priors.community)
        for kind in range(len(camps.totals)):
            bag = user * len(camps.totals) + kind
            block = camps.adopted[camps.starts[bag] : camps.starts[bag + 1]]
            counts = camps.counts[camps.bounds[kind] : camps.bounds[kind + 1]]
            add_block_logs(logs, scratch, counts, camps.totals[kind], block, priors.behaviour)
        if talk.first_post[user] < talk.first_post[user + 1]:
            for post in range(talk.first_post[user], talk.first_post[user + 1]):
                own[talk.topic[post], talk.sentiment[post]] += 1
            for topic in range(len(own)):
                felt, totals = talk.feelings[:, :, topic], talk.feeling_totals[:, topic]
                block = room[: _drain(own[topic], room)]
                add_block_logs(logs, scratch, felt, totals, block, priors.sentiment)
        camps.community[user] = draw_logs(logs, camps.state)
        total = logs.sum()
        for community in range(len(logs)):
            camps.belief[user, community] = logs[community] / total
        _count_user(camps, talk, user, 1)


@inlined
def _drain(counts: Array, room: Array) -> int:
    """Write out the block that has these counts, leave them at zero, and give its length."""
    size = 0
    for sentiment in range(len(counts)):
        for _ in range(counts[sentiment]):
            room[size] = sentiment
            size += 1
        counts[sentiment] = 0
    return size


@inlined
def _count_user(camps: Camps, talk: Talk, user: int, change: int) -> None:
    community = camps.community[user]
    camps.sizes[community] += change
    for kind in range(len(camps.totals)):
        bag = user * len(camps.totals) + kind
        block = camps.adopted[camps.starts[bag] : camps.starts[bag + 1]]
        counts = camps.counts[camps.bounds[kind] : camps.bounds[kind + 1]]
        count_block(counts, camps.totals[kind], block, community, change)
    for post in range(talk.first_post[user], talk.first_post[user + 1]):
        _count_feeling(talk, post, community, change)


@inlined
def _count_feeling(talk: Talk, post: int, community: int, change: int) -> None:
    talk.feelings[talk.sentiment[post], community, talk.topic[post]] += change
    talk.feeling_totals[community, talk.topic[post]] += change
