import os

import pytest

from tests.support.fetch import KAFKA_JARS, find
from tests.support.processes import Service
from tests.support.servers import Kafka, Redis
from tests.support.stack import Stack


def require(there, what):
    if not there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")


@pytest.fixture
def start_redis(tmp_path_factory):
    """Starts servers that the test may break."""
    require(find("redis-server"), "Redis")
    started = []

    def start(*options, **keywords):
        started.append(Redis(tmp_path_factory.mktemp("redis"), *options, **keywords))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    require(find("java") and KAFKA_JARS.exists(), "Kafka")
    with Kafka(tmp_path_factory.mktemp("kafka")) as server:
        yield server


@pytest.fixture
def stack(kafka, start_redis, tmp_path):
    with Stack(kafka, start_redis("--appendonly", "yes"), tmp_path) as deployment:
        yield deployment
    for log in sorted(tmp_path.glob("*.log")):
        print(f"--- {log.name}\n{log.read_text()[-4000:]}")


@pytest.fixture
def serve(tmp_path):
    """Starts `ripplerank serve`, on the same folder each time."""
    started = []

    def start(*arguments):
        log = tmp_path / f"serve{len(started)}.log"
        started.append(Service(["serve", "--data-dir", tmp_path / "data", *arguments], log))
        return started[-1]

    yield start
    for service in started:
        service.kill()
        print(service.output)
