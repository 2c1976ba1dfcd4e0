"""From posts to bags of words: the one way in which every text model reads."""

import html
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple, Self

import numpy as np
import regex

from ripplerank.arrays import Array

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_LETTER = rf"[[\p{{L}}\p{{M}}\p{{Nd}}_\u200c\u200d]--[{_UNSPACED}]]"
_TOKEN = regex.compile(
    rf"""
    (?:https?://|www\.)[!-~]*+ | @[a-z0-9_][a-z0-9_.@-]*+      # links and mentions are not words
    | (?P<run> [[{_UNSPACED}]&&[\p{{L}}\p{{M}}]]++ )
    | (?P<word> {_LETTER}++ (?: ['-] {_LETTER}++ )*+ )
    """,
    regex.VERBOSE | regex.V1,
)
_HAS_LETTER = regex.compile(r"\p{L}")
_CHARACTER = regex.compile(r"\X")
_MARKERS = {"rt", "qt"}
_LONGEST = 64


def words_in(text: str) -> list[str]:
    """The words of a text, folded. A script without spaces gives each pair of characters.

    >>> words_in("RT @ann: Bo’s #Art &amp; COVID-19, 2020 https://example.org/a 東京大学")
    ['bo', 'art', 'covid-19', '東京', '京大', '大学']
    """
    folded = unicodedata.normalize("NFKC", html.unescape(text)).casefold()
    words: list[str] = []
    for run, word in _TOKEN.findall(folded.replace("’", "'").replace("\ufe0f", " ")):
        if run:
            characters = _CHARACTER.findall(run)
            words += list(map(str.__add__, characters, characters[1:], strict=False)) or characters
        word = word.removesuffix("'s")
        if 1 < len(word) <= _LONGEST and word not in _MARKERS and _HAS_LETTER.search(word):
            words.append(word)
    return words


class Bags(NamedTuple):
    """Bag `i` is `words[starts[i]:starts[i + 1]]`, sorted, so that equal words are neighbours."""

    starts: Array  # int64
    words: Array  # int32

    @classmethod
    def of(cls, owners: Array, words: Array, size: int) -> Self:
        """`size` bags, from the bag and the word of each token, in any order."""
        keys = np.sort(owners.astype(np.int64) << 32 | words.astype(np.int64))
        return cls(starts_of(np.bincount(owners, minlength=size)), keys.astype(np.int32))

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @property
    def lengths(self) -> Array:
        return np.diff(self.starts)

    @property
    def owners(self) -> Array:
        """The bag of each token."""
        return np.repeat(np.arange(self.size), self.lengths)

    def take(self, rows: Array) -> Bags:
        lengths = self.starts[rows + 1] - self.starts[rows]
        return Bags(starts_of(lengths), self.words[spans(self.starts[rows], lengths)])

    def keeping(self, kept: Array) -> Bags:
        """Only the words that `kept` marks, numbered anew in their order."""
        tokens = kept[self.words]
        renumbered = (np.cumsum(kept) - 1).astype(np.int32)
        return Bags(starts_of(tokens)[self.starts], renumbered[self.words[tokens]])


def starts_of(lengths: Array) -> Array:
    """Where runs of these lengths start when laid end to end, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])


def spans(starts: Array, lengths: Array) -> Array:
    """Ranges, end to end.

    >>> spans(np.array([7, 2]), np.array([2, 3]))
    array([7, 8, 2, 3, 4])
    """
    packed = starts_of(lengths)
    return np.asarray(np.repeat(starts - packed[:-1], lengths) + np.arange(packed[-1]))


def tokenise(texts: Sequence[str | None]) -> tuple[list[str], Bags]:
    """Every word of the texts, and one bag for each text."""
    numbers: dict[str, int] = {}

    # What stands between two spaces recurs, so each such piece is parsed once.
    class Pieces(dict[str, list[int]]):
        def __missing__(self, piece: str) -> list[int]:
            self[piece] = [numbers.setdefault(word, len(numbers)) for word in words_in(piece)]
            return self[piece]

    parse = Pieces().__getitem__
    bags = [list(chain.from_iterable(map(parse, (text or "").split()))) for text in texts]
    owners = np.repeat(np.arange(len(bags)), np.fromiter(map(len, bags), np.int64))
    words = np.fromiter(chain.from_iterable(bags), np.int32)
    return list(numbers), Bags.of(owners, words, len(bags))


def encode(texts: Sequence[str | None], numbers: Mapping[str, int]) -> Bags:
    """The texts in the words of a fitted model. Words that it does not know are dropped."""
    found, bags = tokenise(texts)
    words = np.array([numbers.get(word, -1) for word in found], np.int32)[bags.words]
    return Bags.of(bags.owners[words >= 0], words[words >= 0], bags.size)
