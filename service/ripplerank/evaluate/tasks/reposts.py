"""Table 2 of the ASC-HDP paper, split by time."""

from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.reposts.options import ReaderOptions
from ripplerank.models.topics.options import TestShare
lazy from ripplerank.evaluate.sightings import compare
lazy from ripplerank.models.timelines import cut_off


class TaskOptions(ReaderOptions, frozen=True):
    test_share: TestShare = 0.2


def run(trial: Trial, options: TaskOptions) -> Findings:
    cut = cut_off(trial.stream, options.test_share)
    return Findings([compare(trial.stream, cut, options, trial.seed, trial.progress)])


TASK = Task("ASC-HDP, its ablations and its baselines at foretelling reposts.", run, TaskOptions)
