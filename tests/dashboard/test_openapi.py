"""Schemathesis, against a running service."""

import subprocess
import sys

import schemathesis

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_headers_conformance",
    "response_schema_conformance",
]
# Mostly names that exist, so that answers are checked and not only refusals.
CONFIG = """
[dictionaries]
ids = { values = ["u0", "u1", "u2", "u3"] }
boards = { values = ["main"] }
times = { values = ["2020-09-13T13:00:00Z"] }
fits = { values = ["communities", "topics"] }

[parameters]
"path.id" = { dictionary = "ids", probability = 0.7 }
"path.name" = { dictionary = "fits", probability = 0.7 }
"query.board" = { dictionary = "boards", probability = 0.9 }
"query.at" = { dictionary = "times", probability = 0.7 }

[[operations]]
include-path = "/v1/items/{id}"
parameters = { "path.id" = "#news" }

[[operations]]
include-path = "/v1/exclusions/{subjects}/{id}"
parameters = { "path.id" = "u9" }
"""


def test_no_request_gets_a_500_or_an_answer_that_the_document_does_not_describe(fitted, tmp_path):
    schema = schemathesis.openapi.from_dict(fitted.get("/openapi.json"))
    for path, id in {"/v1/users/{id}": "u0", "/v1/items/{id}": "%23news"}.items():
        answer = fitted.http.get(path.format(id=id)).raise_for_status()  # whatever is drawn below
        schema[path]["GET"].validate_response(answer)
    (tmp_path / "schemathesis.toml").write_text(CONFIG)
    command = [sys.executable, "-m", "schemathesis.cli", "run", f"{fitted.url}/openapi.json"]
    command += ["--checks", ",".join(CHECKS), "--phases", "coverage,fuzzing", "--seed", "1"]
    command += ["--max-examples", "15", "--exclude-path", "/v1/live"]  # it never ends
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
