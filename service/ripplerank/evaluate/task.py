"""What a task is given, and what it gives back."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import msgspec

from ripplerank.errors import InputError
from ripplerank.events.batch import Batch
from ripplerank.models.loading import Selection, load_stream
from ripplerank.models.options import Options, Progress, silent
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Table
from ripplerank.parameters import Parameters


class Plot(msgspec.Struct, frozen=True):
    """Lines over a shared x axis."""

    title: str
    x_label: str
    y_label: str
    x: list[float]
    lines: dict[str, list[float | None]]


class Findings(msgspec.Struct, frozen=True):
    tables: list[Table]
    plots: list[Plot] = []
    details: list[Table] = []  # too long or too wide for a terminal


@dataclass
class Trial:
    """The input that the tasks of one run share. It is read only if a task asks for it."""

    batches: Iterable[Batch] | None = None
    parameters: Parameters = field(default_factory=Parameters)
    progress: Progress = silent

    @property
    def seed(self) -> int:
        return self.parameters.seed

    @cached_property
    def stream(self) -> Stream:
        if self.batches is None:
            raise InputError("this task needs files of events")
        return load_stream(self.batches, Selection(parameters=self.parameters))


@dataclass(frozen=True)
class Task:
    description: str
    run: Callable[[Trial, Any], Findings]  # the second argument is an instance of `options`
    options: type[Options] = Options
