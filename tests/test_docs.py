"""The docs' examples run, their other commands parse, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from ripplerank_cli.main import cli
from tests.support.processes import run

ROOT = Path(__file__).parents[1]
PAGES = [*ROOT.glob("*.md"), *sorted((ROOT / "docs").glob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def events():
    return run("simulate", "--events", 20_000).stdout


@each_page
def test_the_fenced_examples_run(page, events, tmp_path):
    (tmp_path / "events.jsonl").write_text(events)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```$", page.read_text()):
        command = ["bash", "-eo", "pipefail"] if language == "sh" else [sys.executable]
        done = subprocess.run(
            [*command, "-c", code], cwd=tmp_path, env=os.environ | path, capture_output=True
        )
        assert done.returncode == 0, f"{code}\n{done.stderr.decode()}"


@each_page
def test_every_command_and_flag_exists(page):
    text = page.read_text().replace("\\\n", " ")
    for line in re.findall(r"(?m)(?:^    |`|\| )ripplerank ([^`#|>\n]+)", text):
        command, context = cli, click.Context(cli)
        for word in re.sub(r"[][]", "", line).split():
            if word.startswith("--"):
                options = command.get_params(context)
                flags = {flag for one in options for flag in (*one.opts, *one.secondary_opts)}
                assert word.partition("=")[0] in flags, line
            elif isinstance(command, click.Group) and word.islower():
                command = command.get_command(context, word)
                assert command, line


@each_page
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            slugs = [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
            assert anchor in slugs, f"{file}#{anchor}"


def test_the_readme_shows_what_score_prints(events):
    shown = re.search(r"(?s)    (Viral items .*?)\n\n", (ROOT / "README.md").read_text())[1]
    printed = run("score", "-", "--top", 3, input=events).stdout.replace("─", " ")
    assert " ".join(shown.split()) in " ".join(printed.split())
