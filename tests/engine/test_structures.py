import os
import subprocess
import sys
from random import Random

import numpy as np
import pyarrow as pa

from ripplerank import score
from ripplerank.engine.names import Names, fingerprints
from ripplerank.engine.top import best
from tests.streams import START, repost


def test_names_match_a_dict():
    random, names, known = Random(0), Names(), {"": 0, None: 0}
    for _ in range(60):
        words = ["".join(random.choices("ab\0é", k=random.randrange(20))) for _ in range(300)]
        words += [None, *random.choices(list(known), k=50)]
        expected = [known.setdefault(word, len(known) - 1) for word in words[3:]]
        assert names.number(pa.array(words)[3:]).tolist() == expected
    assert names.find(pa.array(["unseen", words[5]])).tolist() == [0, known[words[5]]]
    renumbered = names.keep(np.array([9, 4, 9]))
    assert names.column().to_pylist() == ["", list(known)[5], list(known)[10]]
    assert renumbered[[4, 9, 5]].tolist() == [1, 2, 0]


def test_fingerprints_are_part_of_the_stored_format():
    assert fingerprints(pa.array(["ann", "did:plc:0123456789abcdef"])).tolist() == [
        14161504187087040697,
        15376074008438212854,
    ]


def test_scores_equal_to_nine_digits_rank_by_code_point():
    ids = pa.array(["", "é", "b", "B", "a", "z"])
    scores = np.array([0, 1 + 1e-12, 1 + 3e-11, 1 - 1e-12, 1.0, 1 + 2e-8])
    assert ids.take(best(scores, (scores > 0).astype(np.int32), 1.0, ids, 4)[0]).to_pylist() == [
        "z",
        "B",
        "a",
        "b",
    ]


def test_shown_by_latest_handle_and_commonest_spelling():
    spellings = ["#ART", "#Art", "＃ａｒｔ", "#Art"]
    events = [
        repost(n, f"fan{n}", "7", [tag], START - n, author_name=f"ann{n}")
        for n, tag in enumerate(spellings)
    ]
    for ordered in (events, events[::-1]):
        report = score(ordered)
        assert [(row["id"], row["name"]) for row in report.viral_items] == [("#art", "#Art")]
        assert [(row["id"], row["name"]) for row in report.viral_users] == [("7", "ann0")]


def test_a_pair_reposting_each_other_tops_inc_but_not_guarded():
    organic = [repost(f"o{n}", f"fan{n}", "star", [f"#t{n % 3}"]) for n in range(40)]
    ring = [repost(f"r{n}", f"bot{n % 2}", f"bot{1 - n % 2}", [f"#s{n % 5}"]) for n in range(2000)]
    assert score(organic + ring, model="inc").viral_users[0]["id"].startswith("bot")
    guarded = score(organic + ring).viral_users
    assert [(row["id"], row["score"]) for row in guarded[1:]] == [("bot0", 2), ("bot1", 2)]


def test_kernels_stay_in_bounds_as_plain_python():
    chosen = "(removal and [0]) or (posts_as_items and [1]) or seeded_and_can or match_a_dict"
    command = [sys.executable, "-m", "pytest", "-q", "tests/engine", "-W", "ignore", "-k", chosen]
    done = subprocess.run(command, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, capture_output=True)
    assert b"\n5 passed" in done.stdout, done.stdout.decode()


def test_a_name_event_gives_a_handle_until_the_account_is_erased():
    named = {"type": "name", "user": "ann", "user_name": "Ann", "time": START - 5}
    assert score([named, repost(1, "bo")]).viral_users[0]["name"] == "Ann"
    erased = {"type": "erase", "user": "ann", "time": START - 1}
    assert score([named, repost(1, "bo"), erased]).viral_users[0]["name"] == "ann"
