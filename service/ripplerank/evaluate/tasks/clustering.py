"""User clustering (thesis, 6.4 and 7.5): do the groups found without labels match the labels?"""

import numpy as np
lazy from scipy.optimize import linear_sum_assignment
lazy from scipy.stats import entropy
lazy from sklearn.cluster import KMeans
lazy from sklearn.metrics import adjusted_rand_score
lazy from sklearn.metrics.cluster import contingency_matrix

from ripplerank.arrays import Array
from ripplerank.evaluate.profile_options import ProfileOptions
from ripplerank.evaluate.task import Findings, Task, Trial
from ripplerank.models.tables import Cell, Table
lazy from ripplerank.evaluate.profiles import Profiles


def run(trial: Trial, options: ProfileOptions) -> Findings:
    profiles = Profiles.of(trial, options)
    found = {"CBS": profiles.communities(np.zeros(0, int))}
    means = KMeans(profiles.classes, n_init=10, random_state=trial.seed % 2**32)
    for name, vectors in (profiles.counted | profiles.interests).items():
        found[f"k-means on {name}"] = means.fit_predict(vectors)
    rows: list[list[Cell]] = [[name, *match(profiles.truth, one)] for name, one in found.items()]
    note = (
        f"{len(profiles.judged):,} labelled users with {options.min_judged_posts} or more posts, "
        f"in {profiles.classes} clusters. Agreement pairs clusters with labels in the best way. "
        "Lower entropy is better."
    )
    columns = ["method", "agreement", "adjusted Rand index", "weighted entropy"]
    return Findings([Table("User clustering", columns, rows, note)])


def match(truth: Array, cluster: Array) -> list[float]:
    """Agreement, the adjusted Rand index, and eq. 6.3. A user in cluster -1 never agrees.

    >>> [round(one, 3) for one in match(np.array([0, 0, 1, 1]), np.array([1, 1, 1, 0]))]
    [0.75, 0.0, 0.477]
    """
    table = contingency_matrix(truth, cluster)
    placed = table[:, np.unique(cluster) >= 0]
    agreeing = placed[linear_sum_assignment(placed, maximize=True)].sum()
    mixed = np.average(entropy(table), weights=table.sum(axis=0))
    return [float(agreeing / len(truth)), adjusted_rand_score(truth, cluster), float(mixed)]


TASK = Task("CBS beside k-means, against known labels.", run, ProfileOptions)
