import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import ripplerank
from ripplerank.errors import InputError
from ripplerank.models.realms.learning import entropies
from tests.models.planted_camps import camps, realms
from tests.streams import repost


def fit(**options):
    return ripplerank.fit("realms", realms(), realms=2, topics=20, sweeps=200, **options)


def planted(words):
    return int(words[1:].partition("w")[0])


@pytest.fixture(scope="module")
def fitted():
    return fit()


def test_planted_realms_are_recovered(fitted):
    rows = fitted.summary(3)[0].rows
    found = [{planted(row[2]) // 4 for row in rows if row[0] == realm} for realm in (1, 2)]
    assert found in ([{0}, {1}], [{1}, {0}])
    about = [fitted.about_user(f"u{user}") for user in range(120)]
    realm = [sources.rows[1][1] > sources.rows[2][1] for sources, _ in about]
    assert adjusted_rand_score([user % 2 for user in range(120)], realm) >= 0.9
    hobbies = [planted(own.rows[0][0]) == 8 + user // 2 % 6 for user, (_, own) in enumerate(about)]
    assert sum(hobbies) >= 108


def test_the_regulariser_lowers_both_entropies():
    def mean(**options):
        """Over chains, since one chain's entropy among realms varies by a third."""
        fits = (fit(seed=seed, **options) for seed in range(5))
        return np.mean([entropies(one.arrays["source_topics"]) for one in fits], axis=0)

    assert (mean() < 0.8 * mean(sparsity=0)).all()


def test_a_topic_has_the_behaviours_of_its_posts_unless_they_are_left_out(fitted):
    [habits] = [table.rows for table in fitted.summary() if table.title == "Their behaviours"]
    first = {topic: item.id for topic, _, item, _ in reversed(habits)}
    assert sum(item == f"#topic{planted(topic)}" for topic, item in first.items()) >= 8
    assert "Their behaviours" not in [table.title for table in fit(behaviours="none").summary()]


def test_qblda_learns_which_topics_are_reposted(tmp_path):
    events = [
        event | {"type": "repost", "author": "outlet"} if planted(event["text"]) < 4 else event
        for event in realms()
    ]
    fitted = ripplerank.fit("realms", events, variant="qblda", topics=20)
    ripplerank.save(fitted, tmp_path / "a.fit")
    [table] = ripplerank.load(tmp_path / "a.fit").summary(5)
    assert [round(row[3]) for row in table.rows] == [planted(row[0]) < 4 for row in table.rows]
    assert [table.title for table in fitted.about_user("u0")] == ["Personal interests"]


def test_a_stream_without_text():
    fitted = ripplerank.fit("realms", [event | {"text": None} for event in camps()], topics=3)
    assert {row[2] for row in fitted.summary()[0].rows} <= {"topic 1", "topic 2", "topic 3"}
    assert sum(row[1] for row in fitted.about_user("u0")[0].rows) == pytest.approx(1)
    with pytest.raises(InputError, match="--min-user-posts"):
        ripplerank.fit("realms", [repost(1, "bo"), repost(2, "cy")])
