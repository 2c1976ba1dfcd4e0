"""What users do besides choosing words: the items they use and the accounts they turn to."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.events.items import kind_of
from ripplerank.models.base import Fitted
from ripplerank.models.estimates import smoothed
from ripplerank.models.follows import mentions
from ripplerank.models.side_files import find_users, read_entries
from ripplerank.models.stream import Stream
from ripplerank.models.tables import Cell
from ripplerank.models.text_filters import build_corpus
from ripplerank.times import FOREVER

KINDS = ("hashtag", "link", "mention", "repost", "followee", "profile")
_HASHTAG, _LINK, _MENTION, _REPOST, _FOLLOWEE, _PROFILE = range(len(KINDS))


class Behaviours(NamedTuple):
    """Who adopted what. Behaviours are numbered in order of kind."""

    user: Array  # by adoption, ascending
    adopted: Array  # by adoption
    row: Array  # by adoption: the first act of the stream that shows it, or -1
    kind: Array  # by behaviour
    target: Array  # by behaviour: the number of an item, a user or a profile word
    profile_words: Array

    @property
    def bounds(self) -> Array:
        """Where the numbers of each kind start, and where the last one's end."""
        return np.searchsorted(self.kind, np.arange(len(KINDS) + 1))

    def keeping(self, adoptions: Array) -> Behaviours:
        user, adopted, row = self.user[adoptions], self.adopted[adoptions], self.row[adoptions]
        return self._replace(user=user, adopted=adopted, row=row)

    def arrays(self) -> dict[str, Array]:
        """What `cell` and `shown` need of a fit."""
        return {"kind": self.kind, "target": self.target, "profile_words": self.profile_words}


def parse_kinds(text: str) -> set[str]:
    kinds = {kind.strip() for kind in text.lower().split(",")} - {"", "none"}
    if unknown := sorted(kinds - set(KINDS)):
        raise InputError(f"{unknown[0]!r} is no behaviour: choose from {', '.join(KINDS)}, or none")
    return kinds


def behaviours_of(
    stream: Stream, kinds: Collection[str], min_adopters: int, profiles: str | None = None
) -> Behaviours:
    """Each behaviour counts once for a user: a habit repeated is not new evidence."""
    rows, item = stream.item_uses()
    item_kinds = np.array([kind_of(key) for key in stream.items.ids.to_pylist()], str)
    tag, link = np.isin(item_kinds, ["hashtag", "other"])[item], (item_kinds == "link")[item]
    mentioning, mentioned = mentions(stream)
    lasting = stream.follows.until == FOREVER
    described, word, words = _profiles(stream, profiles)
    found = {
        _HASHTAG: (stream.user[rows[tag]], item[tag]),
        _LINK: (stream.user[rows[link]], item[link]),
        _MENTION: (stream.user[mentioning], mentioned),
        _REPOST: (stream.user[stream.is_repost], stream.author[stream.is_repost]),
        _FOLLOWEE: (stream.follows.follower[lasting], stream.follows.followee[lasting]),
        _PROFILE: (described, word),
    }
    user = np.concatenate([users for users, _ in found.values()]).astype(np.int64)
    key = np.concatenate([kind << 32 | one[1].astype(np.int64) for kind, one in found.items()])
    keys, number = np.unique(key, return_inverse=True)
    pairs, first = np.unique(user << 32 | number, return_index=True)
    shown_by = np.concatenate([rows[tag], rows[link], mentioning, np.flatnonzero(stream.is_repost)])
    row = np.pad(shown_by, (0, len(user) - len(shown_by)), constant_values=-1)[first]
    user, number = (pairs >> 32).astype(np.int32), pairs.astype(np.int32)
    kept = np.bincount(number, minlength=len(keys)) >= min_adopters
    kept &= np.isin(keys >> 32, [KINDS.index(kind) for kind in kinds])
    adopted = (np.cumsum(kept) - 1).astype(np.int32)[number]
    every = Behaviours(user, adopted, row, keys[kept] >> 32, keys[kept].astype(np.int32), words)
    return every.keeping(kept[number])


def _profiles(stream: Stream, path: str | None) -> tuple[Array, Array, Array]:
    """The user and the word of each word in a profile, and the vocabulary."""
    if not path:
        return np.zeros(0, int), np.zeros(0, int), np.zeros(0, str)
    entries = read_entries(path, "user", "profile")
    users = find_users(path, entries, stream.users)
    texts = [entry.value for entry, user in zip(entries, users, strict=True) if user >= 0]
    users = users[users >= 0]
    try:
        corpus = build_corpus(texts, users, 2, 1, 1)
    except InputError as error:
        raise InputError(f"{path}: no two profiles have a word in common") from error
    vocabulary, number = np.unique(corpus.vocabulary, return_inverse=True)
    return users[corpus.bags.owners], number[corpus.bags.words], vocabulary


def telling(adopters: Array, column: int) -> Array:
    """How far each behaviour marks out one community or topic: its adopters there, times the log
    of how much more often than usual they are there."""
    share = smoothed(adopters, 0.5, axis=1)[:, column]
    usual = smoothed(adopters.sum(axis=0), 0.5)[column]
    return np.asarray(adopters[:, column] * np.log(share / usual))


def cell(fitted: Fitted, behaviour: int) -> Cell:
    kind, target = fitted.arrays["kind"][behaviour], int(fitted.arrays["target"][behaviour])
    if kind == _PROFILE:
        return str(fitted.arrays["profile_words"][target])
    return fitted.item(target) if kind <= _LINK else fitted.user(target)


def shown(fitted: Fitted) -> Array:
    """Marks the behaviours whose item or account is neither excluded nor erased."""
    kind, target = fitted.arrays["kind"], fitted.arrays["target"]
    marks = np.ones(len(kind), bool)
    items, users = kind <= _LINK, (kind > _LINK) & (kind != _PROFILE)
    marks[items], marks[users] = (
        fitted.shown_items[target[items]],
        fitted.shown_users[target[users]],
    )
    return marks
