import random
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

import ripplerank
from ripplerank.errors import InputError
from ripplerank.models.tables import Ref
from tests.models.planted_camps import camps
from tests.streams import START, post

USERS = [f"u{number}" for number in range(90)]
CAMPS = [number % 3 for number in range(90)]


def communities_of(fitted, ids):
    """Each user's place in `names` as `about_user` gives it, or -1."""
    found = map(fitted.about_user, ids)
    return np.array([fitted.names.index(one[0].rows[0][0]) if one else -1 for one in found])


def fit(events=None, **options):
    return ripplerank.fit("communities", events or camps(), topics=4, sweeps=40, **options)


def recovered(fitted):
    return adjusted_rand_score(CAMPS, communities_of(fitted, USERS))


def titled(tables):
    return {table.title: table.rows for table in tables}


def written(tmp_path, content):
    (path := tmp_path / "side.csv").write_bytes(content)
    return str(path)


@pytest.fixture(scope="module")
def fitted():
    return fit(communities=3)


@pytest.mark.parametrize("seed", range(3))
def test_planted_communities_are_recovered(seed):
    assert recovered(fit(camps(seed=seed), communities=3, seed=seed)) >= 0.9


def test_sentiment_alone_is_enough():
    assert recovered(fit(communities=3, behaviours="none")) >= 0.9


def test_behaviours_alone_are_enough():
    fitted = fit([event | {"text": None} for event in camps()], communities=3)
    assert recovered(fitted) >= 0.9
    assert "behaviours alone" in fitted.summary()[-1].note


def test_a_community_is_described_by_what_was_planted(fitted):
    name, tables = fitted.about_user("u1")[0].rows[0][0], titled(fitted.summary(3))
    marks = [row[1].id for row in tables[f"What marks out community {name}"]]
    assert len(marks) == 3
    assert all(mark.startswith(("#c1", "outlet1")) for mark in marks)
    feelings = titled(fitted.summary(1))["Most positive and negative topics"]
    felt = {row[1]: row[2] for row in feelings if row[0] == name}
    assert "t1w" in felt["positive"]
    assert "t2w" in felt["negative"]
    assert tables["Items that cross communities"] == [[Ref("item", "#news", "#news"), *[150] * 3]]
    assert [row[1:] for row in fitted.about_item("#NEWS")[0].rows] == [[150, 1 / 3]] * 3


def test_an_account_that_is_only_reposted_goes_with_its_reposters(fitted):
    [[name, confidence, basis]] = fitted.about_user("outlet2x0")[0].rows
    assert (name, basis) == (fitted.about_user("u2")[0].rows[0][0], "who reposts them")
    assert 0.5 < confidence < 1


def test_a_saved_fit_answers_alike_and_hides_the_excluded(fitted, tmp_path):
    ripplerank.save(fitted, tmp_path / "a.fit")
    loaded = ripplerank.load(tmp_path / "a.fit")
    assert loaded.summary(50) == fitted.summary(50)
    assert "outlet1x0" in str(loaded.summary(50))
    loaded.exclude(["outlet1x0", "u0"], ["#c1x0"])
    assert "outlet1x0" not in str(loaded.summary(50))
    assert "#c1x0" not in str(loaded.summary(50))
    assert communities_of(loaded, ["u0", "nobody"]).tolist() == [-1, -1]


def test_the_order_of_events_does_not_matter(fitted):
    random.Random(0).shuffle(events := camps())
    assert fit(events, communities=3).summary() == fitted.summary()


@pytest.mark.parametrize(
    "content",
    [
        b"user,label\nu0,red\nu1,green\nu2,blue\nu4,red\nstranger,pink\n",
        "My list\r\n\r\nLabel;User\r\nred;@U0\r\n\r\ngreen;u1\r\nblue;u2\r\nRED;u4".encode(
            "utf-16"
        ),
    ],
)
def test_labels_name_the_communities_and_are_never_overruled(tmp_path, content):
    fitted = fit(labels=written(tmp_path, content))
    assert fitted.names == ["blue", "green", "red"]
    assert fitted.info.options["labels"] == Path(written(tmp_path, content)).name
    assert fitted.about_user("u4")[0].rows == [["red", 1.0, "label"]]
    found = communities_of(fitted, USERS)
    assert sum(found[user] == 2 - CAMPS[user] for user in range(90)) >= 85


def test_follows_and_profiles_are_behaviours(tmp_path):
    events = [post(user, user, [], START) for user in USERS]
    follows = [
        {"type": "follow", "user": user, "target": f"leader{camp}x{one}", "time": START}
        for user, camp in zip(USERS, CAMPS, strict=True)
        for one in range(3)
    ]
    assert recovered(fit(events + follows, communities=3)) == 1
    rows = [f'u{user},"fan{camp}, of{camp}\nteam{camp}"' for user, camp in enumerate(CAMPS)]
    profiles = written(tmp_path, "\n".join(["user,profile", *rows]).encode())
    assert recovered(fit(events, communities=3, profiles=profiles)) == 1


def test_given_sentiments_take_precedence(tmp_path):
    rows = [f"{event['id']},-0.5" for event in camps()]
    fitted = fit(sentiments=written(tmp_path, "\n".join(["id,sentiment", *rows]).encode()))
    felt = titled(fitted.summary())["Most positive and negative topics"]
    assert [row[3] for row in felt] == pytest.approx([-1] * 8)


@pytest.mark.parametrize(
    ("option", "content", "cause"),
    [
        ("labels", b"", "needs a header"),
        ("labels", b"user,label\n", "has no row"),
        ("labels", b"user,label\nnobody,a", "names no user"),
        ("labels", b"user,label\nu0,a\nu0,b", "line 3: u0 is labelled 'b' here, and 'a' on line 2"),
        ("labels", b"user,label\nu0,a,b", "line 2 has more cells"),
        ("labels", b'user,label\nu0,"a\nu1,b', "line 2"),
        ("labels", b"user,label\nu0,\xe9t\xe9", "UTF-8"),
        ("labels", b"user,label\nu0,a\nu1,b\nu2,c", "3 labels, so --communities cannot be 2"),
        ("sentiments", b"id,sentiment\n0,4", "line 2: the sentiment '4'"),
        ("profiles", b"user,profile\nu0,alone", "no two profiles"),
    ],
)
def test_a_bad_side_file_is_refused_with_the_cause(tmp_path, option, content, cause):
    with pytest.raises(InputError, match=cause):
        fit(communities=2, **{option: written(tmp_path, content)})


def test_nothing_to_learn_from():
    with pytest.raises(InputError, match="no behaviour that 2 users share"):
        fit([post(1)])
    with pytest.raises(InputError, match="'like' is no behaviour"):
        fit(behaviours="like")
