"""Fetch the real servers that the tests run against, as far as this machine allows.

Usage: python -m tests.support.fetch
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

KAFKA_VERSION = "4.4.0"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ripplerank-tests"
KAFKA_JARS = CACHE / f"kafka-{KAFKA_VERSION}"

_TOOLS = CACHE / "tools"
# Each program's package in Debian and in conda-forge.
_PACKAGES = {
    "redis-server": ("redis-server", "redis-server"),
    "java": ("default-jre-headless", "openjdk=25"),
    "mvn": ("maven", "maven"),
    "chromium": ("chromium", None),
}
# The logger must be of the SLF4J version that Kafka brings.
_KAFKA = [f"org.apache.kafka:kafka_2.13:{KAFKA_VERSION}", "org.slf4j:slf4j-simple:1.7.36"]
_POM = """<project><modelVersion>4.0.0</modelVersion>
<groupId>ripplerank</groupId><artifactId>jars</artifactId><version>1</version>
<dependencies>{}</dependencies></project>"""
_DEPENDENCY = """<dependency>
<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"""


def search_path():
    return os.pathsep.join([os.environ.get("PATH", ""), str(_TOOLS / "bin")])


def find(program):
    return shutil.which(program, path=search_path())


def succeeds(*command):
    print("+", *command, file=sys.stderr)
    environment = os.environ | {"PATH": search_path(), "DEBIAN_FRONTEND": "noninteractive"}
    return subprocess.run(command, env=environment, stdout=subprocess.DEVNULL).returncode == 0


def install(program):
    debian, conda_forge = _PACKAGES[program]
    conda = find("micromamba") or find("mamba") or find("conda")
    if not find(program) and conda and conda_forge:
        action = "install" if _TOOLS.exists() else "create"
        succeeds(
            conda,
            action,
            "-q",
            "-y",
            "-p",
            _TOOLS,
            "--override-channels",
            "-c",
            "conda-forge",
            conda_forge,
        )
    if (
        not find(program)
        and find("apt-get")
        and os.geteuid() == 0
        and succeeds("apt-get", "update", "-qq")
    ):
        succeeds("apt-get", "install", "-qqy", "--no-install-recommends", debian)
    return find(program)


def fetch_jars(artifacts, folder):
    """Copy Maven artifacts and all that they need into `folder`. Tells whether they can be run."""
    if install("java") and not folder.exists() and install("mvn"):
        pom, partial = CACHE / "pom.xml", folder.with_name(f"{folder.name}.partial")
        pom.write_text(
            _POM.format("".join(_DEPENDENCY.format(*one.split(":")) for one in artifacts))
        )
        copy = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        if succeeds(find("mvn"), "-q", "-B", "-f", pom, *copy):
            partial.rename(folder)
    return find("java") and folder.exists()


def main():
    CACHE.mkdir(parents=True, exist_ok=True)
    found = {
        "Redis": install("redis-server"),
        "Kafka (Java and Maven)": fetch_jars(_KAFKA, KAFKA_JARS),
        "Chromium": install("chromium"),
    }
    missing = [name for name, there in found.items() if not there]
    for name in missing:
        print(f"{name} could not be fetched: its tests will be skipped.", file=sys.stderr)
    return bool(missing and os.environ.get("CI"))


if __name__ == "__main__":
    sys.exit(main())
