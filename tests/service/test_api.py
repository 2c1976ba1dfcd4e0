import gzip
import re
import threading
from pathlib import Path

import pytest
import yaml
from fastapi.testclient import TestClient

from ripplerank.parameters import Parameters
from ripplerank_api.access import Access
from ripplerank_api.app import create_app
from ripplerank_api.context import Context
from ripplerank_api.reader import Reader
from ripplerank_workers.embedded import Runner
from tests.streams import jsonl, repost
from tests.support.processes import eventually

BODY = jsonl(repost(n, 2**53 + n) for n in range(3))
TOKENS = {"read_token": "r", "write_token": "w", "admin_token": "a"}
ROUTES = {
    "viral": ("GET", "/v1/top/viral-users"),
    "susceptible": ("GET", "/v1/top/susceptible-users"),
    "status": ("GET", "/v1/status"),
    "events": ("POST", "/v1/events"),
    "exclude": ("PUT", "/v1/exclusions/users/nobody"),
    "audit": ("GET", "/v1/audit"),
}


@pytest.fixture(scope="module")
def connect(tmp_path_factory):
    runner = Runner(tmp_path_factory.mktemp("data"), {}, Parameters())
    runner.start()

    def client(**access):
        context = Context(Reader(runner.store), Access(**access), runner, threading.Event())
        return TestClient(create_app(context), "http://localhost:8000")

    with client() as http:
        http.post("/v1/events", content=BODY)
        eventually(lambda: bool(http.get("/v1/top/viral-users").json().get("results")))
    yield client
    runner.stop()


@pytest.mark.parametrize(
    ("access", "headers", "allowed"),
    [
        ({}, {}, "viral susceptible status events exclude audit"),
        ({}, {"origin": "http://localhost:8000"}, "viral susceptible status events exclude audit"),
        ({}, {"origin": "http://other.example"}, "viral susceptible status audit"),
        ({}, {"sec-fetch-site": "same-site"}, "viral susceptible status audit"),
        ({}, {"host": "rebound.example:8000"}, ""),
        ({}, {"x-forwarded-for": "192.0.2.1"}, ""),
        ({"write_token": "w"}, {}, "viral susceptible status"),
        ({"host": "0.0.0.0", "public_read": True}, {}, "viral status"),
        (
            {"host": "::", "public_read": True, "public_susceptible": True},
            {},
            "viral susceptible status",
        ),
        ({"host": "0.0.0.0", "write_token": "w"}, {"authorization": "Bearer "}, ""),
        (TOKENS, {}, ""),
        (TOKENS, {"authorization": "Bearer wrong"}, ""),
        (TOKENS, {"authorization": "Bearer r"}, "viral susceptible status"),
        (TOKENS, {"authorization": "Bearer w"}, "events"),
        (TOKENS, {"authorization": "Bearer a"}, "viral susceptible status events exclude audit"),
        (TOKENS, {"authorization": "Bearer a", "origin": "null"}, "viral susceptible status audit"),
    ],
)
def test_who_may_do_what(connect, access, headers, allowed):
    with connect(**access) as http:
        answers = {
            name: http.request(*route, headers=headers).status_code
            for name, route in ROUTES.items()
        }
        assert http.get("/healthz", headers=headers).status_code == 200
    assert [name for name, code in answers.items() if code == 200] == allowed.split()
    assert set(answers.values()) <= {200, 401, 403}


def test_a_list_and_its_etag(connect):
    with connect() as http:
        answer = http.get("/v1/top/susceptible-users?k=2&model=t-count")
        again = http.get(answer.url, headers={"if-none-match": answer.headers["etag"]})
    assert (again.status_code, again.content) == (304, b"")
    found = answer.json()
    assert (found["board"], found["model"], found["as_of"]) == (
        "main",
        "t-count",
        "2020-09-13T12:26:40Z",
    )
    assert [row["id"] for row in found["results"]] == ["9007199254740992", "9007199254740993"]


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/v1/top/viral-users?k=1001", 422),
        ("/v1/top/viral-users?model=best", 400),
        ("/v1/top/viral-users?board=other", 404),
        ("/v1/nothing", 404),
    ],
)
def test_errors_are_problem_documents(connect, path, status):
    with connect() as http:
        answer = http.get(path)
    assert answer.headers["content-type"] == "application/problem+json"
    assert answer.status_code == answer.json()["status"] == status


def test_request_limits(connect):
    with connect() as http:
        zipped = {"content-encoding": "gzip"}
        assert (
            http.post("/v1/events", content=gzip.compress(BODY), headers=zipped).json()["accepted"]
            == 3
        )
        assert (
            http.post(
                "/v1/events", content=gzip.compress(b" " * 2**27, 1), headers=zipped
            ).status_code
            == 413
        )
        assert http.post("/v1/events", content=b" " * (2**26 + 1)).status_code == 413


def test_alert_rules_use_only_metrics_that_exist(connect):
    rules = yaml.safe_load((Path(__file__).parents[2] / "deploy" / "alerts.yml").read_text())
    used = {
        name
        for rule in rules["groups"][0]["rules"]
        for name in re.findall(r"ripplerank_\w+", rule["expr"])
    }
    with connect() as http:
        offered = set(re.findall(r"^ripplerank_\w+", http.get("/metrics").text, re.MULTILINE))
    assert used and used <= offered


def test_a_url_that_was_answered_before_still_checks_each_reader(connect):
    with connect(**TOKENS, cors_origins=("https://example.org",)) as http:
        reader = {"authorization": "Bearer r", "origin": "https://example.org"}
        turns = [reader, reader, {}, reader, reader, {"authorization": "Bearer w"}]
        answers = [http.get("/v1/top/susceptible-users", headers=one) for one in turns]
        assert http.post("/v1/top/susceptible-users", headers=reader).status_code == 405
    assert [answer.status_code for answer in answers] == [200, 200, 401, 200, 200, 403]
    assert answers[1].headers == answers[0].headers
    assert answers[2].json()["status"] == 401


def test_a_decision_is_listed_at_once(connect):
    with connect() as http:
        for method, in_force in (("PUT", True), ("DELETE", False)):
            decision = http.request(method, "/v1/exclusions/items/%23Spam").json()
            assert http.get("/v1/audit").json()[-1] == decision
            assert ("#spam" in str(http.get("/v1/exclusions").json())) is in_force
