"""How fast the Gibbs samplers are beside tomotopy's, on one thread, and how V2S and predict scale.

    python -m loadtest.samplers FILE [CASE...]

The first run installs tomotopy in an environment of its own.
Both sides sample the same filtered posts of FILE, and are timed after the same warm-up sweeps.
A file `loadtest/samplers_NAME.py` adds cases with `CASES = {"name": function}`. The function takes
a `Bench`, and usually calls `bench.report(name, sweep, tokens, bench.tomotopy("LDA", topics))`.
"""

import argparse
import json
import tempfile
import time
from functools import cached_property
from importlib import import_module
from pathlib import Path

import numpy as np

from loadtest.contestants import command_of, timed
from ripplerank.library import batches_of
from ripplerank.models.loading import load_stream
from ripplerank.models.reposts import sampler as reader_sampler
from ripplerank.models.reposts.sampler import HDP_WORD_PRIOR
from ripplerank.models.topics import sampler as topic_sampler
from ripplerank.models.topics.learning import corpus_of
from ripplerank.models.topics.options import TopicOptions
from ripplerank.models.v2s.loss import Loss
from ripplerank.models.v2s.options import V2SOptions
from ripplerank.simulate.topical import TopicalNetwork

WARM_UP, SWEEPS = 5, 5


def rate(sweep, tokens):
    """Millions of tokens a second."""
    for _ in range(WARM_UP):
        sweep()
    began = time.perf_counter()
    for _ in range(SWEEPS):
        sweep()
    return SWEEPS * tokens / (time.perf_counter() - began) / 1e6


class Bench:
    def __init__(self, path):
        self.stream = load_stream(batches_of(path))
        self.corpus, authors = corpus_of(self.stream, TopicOptions())
        self.bags = self.corpus.bags.take(self.corpus.kept)
        self.authors = np.unique(authors[self.corpus.kept], return_inverse=True)[1]
        self.words, self.tokens = len(self.corpus.vocabulary), len(self.bags.words)
        self._rivals = {}

    @cached_property
    def _posts(self):
        spelt = np.array(self.corpus.vocabulary, object)[self.bags.words]
        return [post.tolist() for post in np.split(spelt, self.bags.starts[1:-1])]

    def tomotopy(self, kind, topics):
        """The name and the rate of its LDA with so many topics, or its HDP started with them."""
        if (kind, topics) not in self._rivals:
            settings = {
                "LDA": {"k": topics, "alpha": 50 / topics, "eta": 0.01},
                "HDP": {"initial_k": topics, "alpha": 1, "gamma": 1, "eta": HDP_WORD_PRIOR},
            }[kind]
            job = {"kind": kind, "settings": settings, "warm_up": WARM_UP, "sweeps": SWEEPS}
            with tempfile.NamedTemporaryFile("w") as file:
                print(json.dumps(job | {"posts": self._posts}), file=file, flush=True)
                _, found = timed([*command_of("tomotopy"), file.name])
            assert found["tokens"] == self.tokens, "tomotopy sampled another corpus"
            name = f"tomotopy's {kind} ({found['build']}) with {found['topics']} topics"
            self._rivals[kind, topics] = name, SWEEPS * self.tokens / found["seconds"] / 1e6
        return self._rivals[kind, topics]

    def report(self, name, sweep, tokens, rival):
        ours, (other, theirs) = rate(sweep, tokens), rival
        print(f"{name}: {ours:.1f} M tokens/s; {other}: {theirs:.1f}; {ours / theirs:.1f}x")


def twitter_lda(bench):
    chain = topic_sampler.start(bench.bags, bench.authors, bench.words, 80, True, seed=0)
    priors, rival = topic_sampler.Priors(50 / 80), bench.tomotopy("LDA", 80)
    bench.report(
        "TwitterLDA", lambda: topic_sampler.sweep(chain, priors, True), bench.tokens, rival
    )


def hdp(bench):
    sizes = bench.words, reader_sampler.LDA_TOPICS, reader_sampler.MOST_TOPICS
    labels = np.zeros(bench.bags.size, bool)
    chain = reader_sampler.start(bench.bags, labels, *sizes, np.random.default_rng(0))
    rival = bench.tomotopy("HDP", reader_sampler.LDA_TOPICS)
    bench.report(
        "HDP",
        lambda: reader_sampler.sweep_hdp(chain, 1.0, 1.0, HDP_WORD_PRIOR),
        bench.tokens,
        rival,
    )
    print(f"  ours ended with {np.count_nonzero(chain.topic_tables)} topics")


def v2s(bench):
    """V2S_B, the default and the slower form, from the generator's observations to the scores."""
    options, steps = V2SOptions(), []
    Loss(TopicalNetwork(100, 20, 0.1, seed=0).observations, options, "bernoulli").minimum(1)
    for users in (2_200, 22_000):
        seen = TopicalNetwork(users, 100, 0.1, seed=0).observations
        began, cpu = time.perf_counter(), time.process_time()
        loss = Loss(seen, options, "bernoulli")
        loss.minimum(options.iterations, lambda stage, done, total: steps.append(done))
        took = f"{time.perf_counter() - began:.1f} s ({time.process_time() - cpu:.1f} of CPU)"
        print(f"V2S_B, 100 topics: {len(seen):,} observations, {steps[-1]} steps, {took}")


def predict(bench):
    import ripplerank
    from ripplerank.simulate.readers import Readers

    # Each reader follows half of the authors, and a tenth of the posts is enough to learn from.
    events = list(Readers(2100, 12, seed=0, posts=200).events())
    post = next(event for event in events if event["type"] == "post")
    for model in ("reposts", "v2s"):
        fitted = ripplerank.fit(model, events, topics=12, min_user_posts=1)
        draft, took = " ".join([post["text"]] * 5), []
        for _ in range(21):
            began = time.perf_counter()
            found = fitted.predict(draft, post["user"])
            took.append(time.perf_counter() - began)
        print(f"predict, {model}: {found.rated:,} followers in {1000 * np.median(took):.1f} ms")


def main():
    cases = {"twitter-lda": twitter_lda, "hdp": hdp, "v2s": v2s, "predict": predict}
    for path in sorted(Path(__file__).parent.glob("samplers_*.py")):
        cases |= import_module(f"loadtest.{path.stem}").CASES
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("file", help="events with text")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(cases))
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - cases.keys():
        parser.error(f"there is no case {unknown.pop()!r}")
    bench = Bench(arguments.file)
    print(f"{bench.bags.size:,} posts, {bench.tokens:,} tokens, {bench.words:,} words")
    for name in arguments.cases or cases:
        cases[name](bench)


if __name__ == "__main__":
    main()
