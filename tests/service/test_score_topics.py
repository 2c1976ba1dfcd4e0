import json
from pathlib import Path

from ripplerank.rankings import TopList
from ripplerank.snapshot import Ranking, Snapshot
from ripplerank_workers.schemas import documents
from ripplerank_workers.score_topics import Differ, TopicSettings


def sent(differ, role, **scores):
    ids = sorted(scores, key=scores.get, reverse=True)
    values = [scores[key] for key in ids]
    lists = {"viral_users": TopList(ids, ids, values, values, [1] * len(ids))}
    messages = differ.messages(Snapshot(1, {"guarded": Ranking(0, lists)}), None)
    field = "score" if role == "scores" else "event"
    return [
        (key[-1], value and getattr(value, field))
        for topic, key, value in messages
        if topic == role
    ]


def test_scores_are_sent_on_a_material_change_and_tombstoned():
    differ = Differ("main", TopicSettings())
    assert sent(differ, "scores", a=100, b=50) == [("a", 100), ("b", 50)]
    assert sent(differ, "scores", a=100.6, b=51) == [("b", 51)]
    assert sent(differ, "scores", a=101.2) == [("b", None), ("a", 101.2)]


def test_alerts_do_not_flap_at_the_edge():
    differ = Differ("main", TopicSettings(alert_top=2))
    assert sent(differ, "alerts", a=9, b=8, c=7, d=6) == [("a", "entered"), ("b", "entered")]
    assert sent(differ, "alerts", a=9, c=8, b=7, d=6) == [("c", "entered")]
    assert sent(differ, "alerts", a=9, b=8, c=7, d=6) == []
    assert sent(differ, "alerts", a=9, b=8, d=7, c=6) == [("c", "left"), ("c", None)]


def test_the_published_schemas_are_current():
    folder = Path(__file__).parents[2] / "docs" / "schemas"
    found = {path.name: json.loads(path.read_text()) for path in folder.iterdir()}
    assert found == documents(), "run `ripplerank schemas docs/schemas`"
