"""User classification (thesis, 6.5 and 7.5): from some users' labels, tell the others'."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import numpy as np
from msgspec import Meta
lazy from sklearn.metrics import f1_score
lazy from sklearn.model_selection import StratifiedKFold
lazy from sklearn.preprocessing import scale
lazy from sklearn.semi_supervised import LabelSpreading
lazy from sklearn.svm import LinearSVC

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.evaluate.profile_options import ProfileOptions
from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.tables import Cell, Table
lazy from ripplerank.evaluate.profiles import Profiles

# From the places of the users whose labels it is shown, to a label for every user.
Method = Callable[[Array], Array]

_NEIGHBOURS = 10


class ClassificationOptions(ProfileOptions, frozen=True):
    label_folds: Annotated[
        int, Meta(ge=2, le=100, description="Divide the labelled users into so many folds.")
    ] = 10


def run(trial: Trial, options: ClassificationOptions) -> Findings:
    profiles, count = Profiles.of(trial, options), options.label_folds
    if (fewest := np.bincount(profiles.truth).min()) < count:
        raise InputError(
            f"one label has only {fewest} users with {options.min_judged_posts} or more posts, "
            f"too few for {count} folds; lower --label-folds or --min-judged-posts"
        )
    folds = StratifiedKFold(count, shuffle=True, random_state=trial.seed % 2**32)
    splits = list(folds.split(profiles.truth, profiles.truth))
    sparing: dict[str, Method] = {"CBS": profiles.communities}
    for name, vectors in profiles.counted.items():
        sparing[f"label spreading on {name}"] = partial(_spread, profiles, vectors)
        sparing[f"SVM on {name}"] = partial(_svm, profiles, vectors)
    topical: dict[str, Method] = {
        name: partial(_svm, profiles, scale(vectors))
        for name, vectors in profiles.interests.items()
    }
    who = f"{len(profiles.judged):,} labelled users with {options.min_judged_posts} or more posts"
    columns = ["method", "macro-F1", "worst fold", "best fold"]
    return Findings(
        [
            Table(
                "User classification from few labels",
                columns,
                _scores(sparing, profiles.truth, [(few, rest) for rest, few in splits]),
                f"{who}. Each of {count} folds in turn is shown, and the rest are judged.",
            ),
            Table(
                "User classification from personal interests",
                columns,
                _scores(topical, profiles.truth, splits),
                f"{who}. A linear SVM on each model's topic mixes, by {count}-fold validation.",
            ),
        ]
    )


def _scores(
    methods: dict[str, Method], truth: Array, splits: list[tuple[Array, Array]]
) -> list[list[Cell]]:
    macro = partial(f1_score, labels=np.unique(truth), average="macro", zero_division=0)
    rows: list[list[Cell]] = []
    for name, method in methods.items():
        scores = [macro(truth[hidden], method(shown)[hidden]) for shown, hidden in splits]
        rows.append([name, float(np.mean(scores)), min(scores), max(scores)])
    return rows


def _svm(profiles: Profiles, vectors: Any, shown: Array) -> Array:
    svm = LinearSVC(class_weight="balanced", max_iter=10_000, random_state=0)
    return np.asarray(svm.fit(vectors[shown], profiles.truth[shown]).predict(vectors))


def _spread(profiles: Profiles, vectors: Any, shown: Array) -> Array:
    labels = np.full(len(profiles.truth), -1)
    labels[shown] = profiles.truth[shown]
    neighbours = min(_NEIGHBOURS, len(labels) - 1)
    spreading = LabelSpreading("knn", n_neighbors=neighbours, alpha=0.8, max_iter=1000)
    return np.asarray(spreading.fit(vectors, labels).transduction_)


TASK = Task(
    "CBS beside label spreading and SVMs, and GBT beside its ablations.", run, ClassificationOptions
)
