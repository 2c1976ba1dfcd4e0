import os
import subprocess
import sys
import zipfile
from pathlib import Path

from tests.streams import jsonl, repost
from tests.support.processes import run

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_source_file_and_says_when_it_compiles(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=ROOT,
        check=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        for folder in ("service", "workers", "api", "cli"):
            files = [
                path
                for path in (ROOT / folder).rglob("*")
                if path.is_file() and "__pycache__" not in path.parts
            ]
            assert {path.relative_to(ROOT / folder).as_posix() for path in files} <= set(
                wheel.namelist()
            )
    options = {"env": os.environ | {"PYTHONPATH": str(tmp_path / "site")}, "cwd": tmp_path}
    first, second = (
        run("score", "-", input=jsonl([repost(1, "bo")]).decode(), **options) for _ in range(2)
    )
    assert "compiling" in first.stderr and "compiling" not in second.stderr
    assert "#art" in second.stdout
