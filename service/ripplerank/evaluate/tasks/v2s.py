"""Thesis, 5.5: which of the newest posts will each reader repost?"""

import numpy as np

from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.tables import Cell, Table
from ripplerank.models.topics.options import TestShare
from ripplerank.models.v2s.options import V2SOptions
lazy from ripplerank.evaluate.readings import auprcs
lazy from ripplerank.models.timelines import cut_off
lazy from ripplerank.models.v2s.model import prepare
lazy from ripplerank.models.v2s.observations import observe


class TaskOptions(V2SOptions, frozen=True):
    test_share: TestShare = 0.2


def run(trial: Trial, options: TaskOptions) -> Findings:
    stream, cut = trial.stream, cut_off(trial.stream, options.test_share)
    topics, follows, seen = prepare(stream.between(until=cut), options, trial.seed, trial.progress)
    rows = np.flatnonzero(~stream.is_repost & (stream.time >= cut))
    bags = topics.encode(stream.text.take(rows).to_pylist())
    unseen = observe(
        stream, follows, topics, rows, bags, options.min_post_words, options.timeline, seen.people
    )
    found = auprcs(seen, unseen, options, trial.seed, trial.progress)
    table: list[list[Cell]] = [[name, *scores] for name, scores in found.items()]
    own, plain = topics.perplexities(bags, stream.user[rows])
    note = (
        f"Learnt from {len(seen):,} readings with {seen.reposted.sum():,} reposts, and tested on "
        f"{len(unseen):,} later ones with {unseen.reposted.sum():,}. The topics' perplexity on the "
        f"later posts is {own:,.0f}; without topics, {plain:,.0f}."
    )
    return Findings([Table("AUPRC of reposts", ["method", "global", "personalised"], table, note)])


TASK = Task("V2S and its baselines at ranking the newest posts for each reader.", run, TaskOptions)
