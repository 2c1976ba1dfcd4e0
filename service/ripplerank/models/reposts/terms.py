"""ASC's log odds of a repost, term by term, and the weights that make them a probability."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.preprocessing import StandardScaler

from ripplerank.arrays import Array
from ripplerank.models.reposts import content
from ripplerank.models.reposts.content import Content
from ripplerank.models.reposts.habits import Habits
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.text import Bags

TERMS = ("reader", "author", "structure", "content", "recency")


def terms_of(habits: Habits, topics: Content, shown: Sightings, bags: Bags) -> Array:
    """A column for each of `TERMS`. The paper's score is their sum."""
    place = np.searchsorted(habits.readers, shown.reader)
    words = content.log_odds(topics, place, bags, shown.row.astype(np.int64))
    return np.hstack([habits.log_odds(place, shown.author, shown.copies), words])


def chosen(author: bool, structure: bool, recency: bool) -> Array:
    """Multiplying the terms by this makes one of the ablations of the paper's Table 2."""
    return np.array([True, author, structure, True, recency])


class Calibration(NamedTuple):
    """The words' odds treat them as independent, and so would drown the other terms. A logistic
    regression on sightings that the terms have not seen gives each the weight that it earns."""

    weights: Array
    intercept: Array

    @classmethod
    def learn(cls, terms: Array, reposted: Array) -> Calibration:
        scaler = StandardScaler().fit(terms)
        fitted = LogisticRegression(max_iter=1000).fit(scaler.transform(terms), reposted)
        weights = fitted.coef_[0] / scaler.scale_
        return cls(weights, fitted.intercept_ - weights @ scaler.mean_)

    def chances(self, terms: Array) -> Array:
        return np.asarray(expit(terms @ self.weights + self.intercept))
