"""From a stream to its topics."""

import numpy as np

from ripplerank.arrays import Array
from ripplerank.models.options import Progress
from ripplerank.models.stream import Stream
from ripplerank.models.text_filters import Corpus, build_corpus
from ripplerank.models.topics import sampler
from ripplerank.models.topics.options import TopicOptions
from ripplerank.models.topics.topics import Topics

_SAMPLES = 5  # that are averaged, from the last fifth of the sweeps


def corpus_of(stream: Stream, options: TopicOptions) -> tuple[Corpus, Array]:
    """The original posts, and the author of each."""
    rows = np.flatnonzero(~stream.is_repost)
    filters = options.min_word_posts, options.min_post_words, options.min_user_posts
    authors = stream.user[rows]
    return build_corpus(stream.text.take(rows).to_pylist(), authors, *filters), authors


def learn_topics(
    corpus: Corpus, authors: Array, options: TopicOptions, seed: int, progress: Progress
) -> Topics:
    writers, author = np.unique(authors[corpus.kept], return_inverse=True)
    sizes = len(corpus.vocabulary), options.topics
    bags, priors = corpus.bags.take(corpus.kept), sampler.Priors(50 / options.topics)
    chain = sampler.start(bags, author, *sizes, options.background, seed)
    retained = range(options.sweeps, 0, -max(1, options.sweeps // 5 // _SAMPLES))
    retained = retained[: min(_SAMPLES, 1 + options.sweeps // 5)]
    means: dict[str, Array] = {}
    for done in range(1, options.sweeps + 1):
        sampler.sweep(chain, priors, options.background)
        if done in retained:
            for name, estimate in _estimates(chain, priors, options.background).items():
                means[name] = means.get(name, 0) + estimate / len(retained)
        progress("sampling topics", done, options.sweeps)
    order = np.argsort(-means["topic_shares"], kind="stable")
    for name in ("word_topics", "topic_shares", "writer_topics"):
        means[name] = means[name][..., order].astype(np.float32)
    means["topical"] = np.asarray(means["topical"])
    return Topics(vocabulary=np.array(corpus.vocabulary), writers=writers, **means)


def _estimates(chain: sampler.Chain, priors: sampler.Priors, background: bool) -> dict[str, Array]:
    def smoothed(counts: Array, prior: float, axis: int = 0) -> Array:
        return np.asarray((counts + prior) / (counts + prior).sum(axis, keepdims=True))

    return {
        "word_topics": smoothed(chain.word_topics, priors.word),
        "background": smoothed(chain.background, priors.word),
        "topical": smoothed(chain.coins, priors.coin)[1] if background else np.array(1.0),
        "topic_shares": smoothed(chain.author_topics.sum(axis=0), 0),
        "writer_topics": smoothed(chain.author_topics, priors.topic, axis=1),
    }
