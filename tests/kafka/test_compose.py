"""The commands, settings and health checks of docker-compose.yml, run without Docker."""

import re
import subprocess
import sys
from pathlib import Path

import httpx
import yaml

from tests.streams import jsonl, repost
from tests.support.processes import RIPPLERANK, Process, eventually, free_port


def test_the_services_come_up_healthy_and_rank(stack):
    services = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())[
        "services"
    ]
    checks, ports = [], {}
    for name in ("ingest", "scorer", "api"):
        ports[name] = str(free_port())
        here = {"kafka:19092": stack.kafka.address, "redis://redis:6379": stack.redis.url}
        here |= {"0.0.0.0": "127.0.0.1", "9100": ports[name], "8000": ports[name]}
        environment = {
            key: re.sub(r"\$\{.*", "", here.get(value, value))
            for key, value in services[name]["environment"].items()
        }
        environment["RIPPLERANK_PREFIX"] = stack.prefix
        command = [*RIPPLERANK, *services[name]["command"]]
        stack.enter_context(Process(command, stack.folder / f"{name}.log", environment))
        *_, code = services[name]["healthcheck"]["test"]
        checks.append([sys.executable, "-c", re.sub("9100|8000", ports[name], code)])
    for check in checks:
        eventually(lambda check=check: subprocess.run(check, capture_output=True).returncode == 0)
    stack.publish(jsonl(repost(n, f"fan{n}") for n in range(3)))
    url = f"http://127.0.0.1:{ports['api']}/v1/top/viral-users"
    eventually(lambda: [row["id"] for row in httpx.get(url).json().get("results", [])] == ["ann"])
