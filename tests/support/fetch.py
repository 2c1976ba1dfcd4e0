"""Fetch the real servers that the tests run against, as far as this machine allows.

Usage: python -m tests.support.fetch
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

KAFKA_VERSION = "4.1.1"
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "ripplerank-tests"
KAFKA_JARS = CACHE / f"kafka-{KAFKA_VERSION}"

_TOOLS = CACHE / "tools"
# Each program's package in Debian and in conda-forge.
_PACKAGES = {
    "redis-server": ("redis-server", "redis-server"),
    "java": ("default-jre-headless", "openjdk=17"),
    "mvn": ("maven", "maven"),
}
_POM = f"""<project><modelVersion>4.0.0</modelVersion>
<groupId>ripplerank</groupId><artifactId>test-broker</artifactId><version>1</version>
<dependencies>
<dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
<version>{KAFKA_VERSION}</version></dependency>
<dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId>
<version>1.7.36</version></dependency>
</dependencies></project>"""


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


def fetch_kafka():
    if install("java") and not KAFKA_JARS.exists() and install("mvn"):
        pom, partial = CACHE / "pom.xml", CACHE / "partial"
        pom.write_text(_POM)
        if succeeds(
            find("mvn"),
            "-q",
            "-B",
            "-f",
            pom,
            "dependency:copy-dependencies",
            f"-DoutputDirectory={partial}",
        ):
            partial.rename(KAFKA_JARS)
    return find("java") and KAFKA_JARS.exists()


def main():
    CACHE.mkdir(parents=True, exist_ok=True)
    found = {"Redis": install("redis-server"), "Kafka (Java 17 and Maven)": fetch_kafka()}
    missing = [name for name, there in found.items() if not there]
    for name in missing:
        print(f"{name} could not be fetched: its tests will be skipped.", file=sys.stderr)
    return bool(missing and os.environ.get("CI"))


if __name__ == "__main__":
    sys.exit(main())
