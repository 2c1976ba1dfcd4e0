"""The command in this process, which spares a test its start-up."""

from click.testing import CliRunner

from ripplerank.errors import RipplerankError
from ripplerank_cli.main import cli


def command(*arguments):
    """What it prints."""
    done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return done.stdout


def refusal(*arguments):
    """The message with which it gives up."""
    try:
        done = CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
    except RipplerankError as error:
        return str(error)
    assert done.exit_code, done.output
    return done.stderr
