"""The rivals in the ASC paper's Table 2. Each gives columns of evidence, as ASC's terms are."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from ripplerank.arrays import Array
from ripplerank.models.reposts.habits import Habits
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.stream import Stream
from ripplerank.models.text import Bags
from ripplerank.models.text_filters import word_counts
from ripplerank.models.topics.topics import Topics
from ripplerank.times import MINUTE


def evidence(
    stream: Stream, topics: Topics, bags: Bags, seen: Sightings, unseen: Sightings, seed: int
) -> dict[str, Array]:
    habits = Habits.learn(seen)
    place = np.searchsorted(habits.readers, unseen.reader)
    reader, author, _ = habits.log_odds(place, unseen.author, unseen.copies).T
    words = word_counts(bags, len(topics.vocabulary))

    def bayes(old: Sightings, new: Sightings) -> Any:
        known, fresh = _met(words[old.row], words[new.row])
        logs = MultinomialNB().fit(known, old.reposted).predict_joint_log_proba(fresh)
        return logs[:, 1] - logs[:, 0]

    def features(shown: Sightings) -> sparse.csr_array:
        size = len(shown.row)
        ones = np.ones(size), (np.arange(size), shown.author)
        authors = sparse.csr_array(ones, (size, len(stream.users)))
        columns = [normalize(words[shown.row]), authors, np.log(shown.copies)[:, None]]
        return sparse.hstack(columns, "csr")

    def machine(old: Sightings, new: Sightings) -> Any:
        known, fresh = _met(features(old), features(new))
        known.indices, known.indptr = sparse.safely_cast_index_arrays(known)
        fitted = LinearSVC(C=0.1, dual=False, random_state=seed % 2**32).fit(known, old.reposted)
        return fitted.decision_function(fresh)

    def propensity(old: Sightings, new: Sightings) -> Any:
        liked, fresh = (
            topics.infer(bags.take(one.row), one.author) for one in (old.take(old.reposted), new)
        )
        return fresh @ liked.mean(axis=0)

    def by_reader(rate: Callable[[Sightings, Sightings], Array]) -> Array:
        rated = np.zeros(len(unseen.row))
        pairs = zip(
            seen.each_reader(habits.readers), unseen.each_reader(habits.readers), strict=True
        )
        for old, new in pairs:
            if new.stop > new.start and not seen.reposted[old].all():
                rated[new] = rate(seen.take(old), unseen.take(new))
        return rated

    original = stream.original[unseen.row]
    age = np.where(original >= 0, unseen.time - stream.time[original], 0).clip(0) / MINUTE
    locality = [author, np.log(unseen.copies), np.log1p(age), by_reader(propensity)]
    return {
        "naive Bayes": np.column_stack([reader, by_reader(bayes)]),
        "SVM": np.column_stack([reader, by_reader(machine)]),
        "influence locality": np.column_stack([reader, *locality]),
    }


def _met(known: sparse.csr_array, fresh: sparse.csr_array) -> tuple[Any, Any]:
    """Only the columns that the reader has met, and never none."""
    columns = np.union1d(known.indices, [0])
    return known[:, columns], fresh[:, columns]
