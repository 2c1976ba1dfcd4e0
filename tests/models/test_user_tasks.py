"""The clustering and classification tasks, on planted communities."""

import pytest

from ripplerank.errors import InputError
from ripplerank.evaluate import task_named
from ripplerank.evaluate.task import Trial
from ripplerank.library import batches_of
from tests.models.planted_camps import camps


def run(trial, name, **options):
    task = task_named(name)
    tables = task.run(trial, task.options(topics=4, sweeps=30, **options)).tables
    return [{row[0]: row[1:] for row in table.rows} for table in tables]


def labels(tmp_path, camp_of):
    rows = [f"u{user},camp {camp_of(user)}" for user in range(90)]
    (path := tmp_path / "labels.csv").write_text("\n".join(["user,label", *rows]))
    return {"labels": str(path), "min_judged_posts": 5}


@pytest.mark.parametrize("text", [True, False])
def test_true_labels_are_found(tmp_path, text):
    trial = Trial(list(batches_of([one if text else one | {"text": None} for one in camps()])))
    given = labels(tmp_path, lambda user: user % 3)
    [clusters] = run(trial, "clustering", **given)
    few, interests = run(trial, "classification", **given)
    assert clusters["CBS"][1] >= 0.9
    assert clusters["k-means on TF-IDF + behaviours"][0] >= 0.8
    assert few["CBS"][0] >= 0.95
    assert min(scores[0] for scores in few.values()) >= 0.6
    assert len(interests) == (6 if text else 2)


def test_no_method_sees_the_labels_that_it_is_judged_on(tmp_path):
    trial = Trial(list(batches_of(camps())))
    unrelated = labels(tmp_path, lambda user: user // 3 % 2)
    for table in *run(trial, "clustering", **unrelated), *run(trial, "classification", **unrelated):
        assert max(scores[0] for scores in table.values()) < 0.7


def test_too_few_labels(tmp_path):
    trial = Trial(list(batches_of(camps())))
    with pytest.raises(InputError, match="needs --labels"):
        run(trial, "clustering")
    with pytest.raises(InputError, match="do not have two labels"):
        run(trial, "clustering", **labels(tmp_path, lambda user: 0))
    with pytest.raises(InputError, match="only 3 users"):
        run(trial, "classification", **labels(tmp_path, lambda user: user < 3))
