"""Experiments on a stream (docs/evaluation.md). Each module of `tasks` is one `--task`."""

import pkgutil
from importlib import import_module
from pathlib import Path

from ripplerank.errors import InputError
lazy from ripplerank.evaluate.task import Task

DEFAULT_TASKS = ("rankings", "gaming")


def names() -> list[str]:
    """The tasks that there are. This imports none of them."""
    modules = pkgutil.iter_modules([str(Path(__file__).parent / "tasks")])
    return sorted(module.name.replace("_", "-") for module in modules)


def task_named(name: str) -> Task:
    if name not in names():
        raise InputError(f"there is no task {name!r}: choose from {', '.join(names())}")
    task: Task = import_module(f"{__name__}.tasks.{name.replace('-', '_')}").TASK
    return task
