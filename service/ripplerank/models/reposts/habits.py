"""The author and structure parts of ASC: whom each reader reposts, and after how many others."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from ripplerank.arrays import Array
from ripplerank.models.reposts.sightings import Sightings
from ripplerank.models.sampling import tally
from ripplerank.models.topics.topics import places

_LABEL_PRIOR = 0.1  # lambda
_REPOSTS_FOR_SHAPES = 20


class Habits(NamedTuple):
    readers: Array  # ascending; the rest go by place in this
    reader_labels: Array  # posts passed over, and reposted
    pairs: Array  # place << 32 | author, ascending
    pair_labels: Array
    most_copies: Array
    copy_shapes: Array  # by reader and label: the two parameters of a Beta

    @classmethod
    def learn(cls, seen: Sightings) -> Habits:
        readers, place = np.unique(seen.reader, return_inverse=True)
        pairs, pair = np.unique(place << 32 | seen.author, return_inverse=True)
        labels = tally((place, seen.reposted), (len(readers), 2))
        most = np.ones(len(readers), int)
        np.maximum.at(most, place, seen.copies)

        # Eq. 10: the method of moments.
        group, x = 2 * place + seen.reposted, _normalised(seen.copies, most[place])
        size = labels.ravel().clip(1)
        mean = np.bincount(group, x, len(size)) / size
        variance = np.bincount(group, (x - mean[group]) ** 2, len(size)) / size
        strength = np.where(variance > 1e-12, mean * (1 - mean) / variance.clip(1e-12) - 1, 0)
        shapes = (np.array([mean, 1 - mean]) * strength).T.reshape(-1, 2, 2)
        shapes[(labels[:, 1] < _REPOSTS_FOR_SHAPES) | (shapes <= 0).any(axis=(1, 2))] = 0.5
        return cls(
            readers, labels, pairs, tally((pair, seen.reposted), (len(pairs), 2)), most, shapes
        )

    def log_odds(self, place: Array, author: Array, copies: Array) -> Array:
        """Columns: the reader's odds of reposting anyone, and what the author and the number of
        copies add. An author whom the reader has not seen, or -1, adds nothing."""
        anyone = _log_odds(self.reader_labels[place])
        pair = places(self.pairs, place << 32 | author)
        own = np.where(pair >= 0, _log_odds(self.pair_labels[pair]) - anyone, 0)
        x = _normalised(copies, self.most_copies[place])[:, None]
        first, second = np.moveaxis(self.copy_shapes[place], -1, 0)
        density = (first - 1) * np.log(x) + (second - 1) * np.log1p(-x) - betaln(first, second)
        return np.column_stack([anyone, own, density[:, 1] - density[:, 0]])


def _log_odds(labels: Array) -> Array:
    return np.asarray(np.log((labels[:, 1] + _LABEL_PRIOR) / (labels[:, 0] + _LABEL_PRIOR)))


def _normalised(copies: Array, most: Array) -> Array:
    """Strictly between 0 and 1, where a Beta's density is finite."""
    return np.asarray((np.minimum(copies, most) - 0.5) / most)
