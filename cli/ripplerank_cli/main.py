"""The entry point: gathers the commands, and turns expected failures into one line."""

import atexit
import gc
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import click

from ripplerank.errors import RipplerankError
from ripplerank.exports import printable
from ripplerank_cli import commands, logs, settings


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="ripplerank")
@click.option(
    "--config",
    envvar="RIPPLERANK_CONFIG",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Settings file.  [default: ripplerank.toml, if there is one]",
)
@click.pass_context
def cli(context: click.Context, config: Path | None) -> None:
    """Rank viral users, viral items and susceptible users in a stream of posts and reposts.

    A setting is a flag, a RIPPLERANK_* variable or a line in ripplerank.toml, in that order.
    """
    settings.load(context, config)


for _module in pkgutil.iter_modules(commands.__path__):
    for _command in import_module(f"{commands.__name__}.{_module.name}").COMMANDS:
        cli.add_command(_command)


class _WithoutPandas:
    """Arrow imports pandas wherever it is installed, which adds a third to a short run."""

    def find_spec(self, name: str, *place: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError("the ripplerank command does not use pandas", name=name)


def main() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    # No live path uses BLAS, whose threads would spin while the decoder needs the cores.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A thread that comes back from a kernel should not wait 5 ms for the GIL, as it would.
    sys.setswitchinterval(0.0005)
    # Imports make a million objects and no garbage, and none need be examined at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    logs.configure("plain")
    try:
        cli()
    except RipplerankError as error:
        sys.exit(f"error: {printable(str(error))}")
