import csv
import io
import json
import os

from tests.streams import jsonl, repost
from tests.support.processes import run

EVENTS = jsonl(repost(n, f"fan{n}", "=1+1", ["[bold]\x1b[2J"]) for n in range(3)).decode()


def test_json_with_refusals_and_counts():
    done = run("score", "-", "--json", "--top", 2, input=EVENTS + "oops\n")
    report = json.loads(done.stdout)
    assert (report["as_of"], report["model"]) == ("2020-09-13T12:26:40Z", "guarded")
    assert [row["rank"] for row in report["susceptible_users"]] == [1, 2]
    assert report["refused"][0]["position"] == 4
    assert ":4: " in done.stderr
    assert "4 events read: 3 counted, 0 outside the window, 1 refused" in done.stderr


def test_names_stay_text_in_a_table_and_a_spreadsheet():
    table = run("score", "-", input=EVENTS).stdout
    assert "[bold]\\x1b[2J" in table and "\x1b" not in table
    rows = list(csv.DictReader(io.StringIO(run("score", "-", "--csv", input=EVENTS).stdout)))
    assert rows[0]["name"] == rows[0]["id"] == "'=1+1"


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    (tmp_path / "ripplerank.toml").write_text(
        'model = "inc"\ntop = 1\nitems = ["hashtag", "link"]\n'
    )

    def model(*flags, **variables):
        done = run(
            "score", "-", "--json", *flags, input=EVENTS, cwd=tmp_path, env=os.environ | variables
        )
        assert len(json.loads(done.stdout)["susceptible_users"]) == 1
        return json.loads(done.stdout)["model"]

    assert model() == "inc"
    assert model(RIPPLERANK_MODEL="count") == "count"
    assert model("--model", "t-mdu", RIPPLERANK_MODEL="count") == "t-mdu"
    (tmp_path / "ripplerank.toml").write_text("halflife = 1\n")
    assert "no setting called 'halflife'" in run("score", "-", cwd=tmp_path, ok=False).stderr


def test_simulate_is_seeded_and_its_ring_fools_only_the_unguarded(tmp_path):
    truth = tmp_path / "truth.json"
    stream = run("simulate", "--events", 20_000, "--seed", 4, "--truth", truth).stdout
    assert stream == run("simulate", "--events", 20_000, "--seed", 4).stdout
    assert stream.count("\n") == 20_000
    known = json.loads(truth.read_text())

    def leaders(model):
        done = run(
            "score",
            "-",
            "--json",
            "--half-life",
            "none",
            "--model",
            model,
            "--top",
            30,
            input=stream,
        )
        return [row["id"] for row in json.loads(done.stdout)["viral_users"]]

    assert set(known["ring"]) & set(leaders("inc"))
    assert not set(known["ring"]) & set(guarded := leaders("guarded"))
    assert known["viral_users"][0] in guarded[:3]
