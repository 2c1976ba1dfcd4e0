"""Choosing the words, posts and users that say enough to learn from (thesis, 5.3.2)."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import stopwords
from scipy import sparse

from ripplerank.arrays import Array
from ripplerank.errors import InputError
from ripplerank.models.text import Bags, tokenise, words_in

# A post is in the language of which it has the most stop words, if it has at least this many.
_LANGUAGE_HITS = 3
_UNLISTED = {"english": ["will", "can", "just"]}  # though its list has "won't" and "can't"


class Corpus(NamedTuple):
    vocabulary: list[str]
    bags: Bags  # one for each text that was given, in the words of the vocabulary
    kept: Array  # the numbers of the texts that passed every filter


def build_corpus(
    texts: Sequence[str | None],
    authors: Array,
    min_word_posts: int = 3,
    min_post_words: int = 3,
    min_user_posts: int = 20,
) -> Corpus:
    """Drop stop words, then rare words, short posts and quiet users until none is left.

    `authors` numbers the author of each text. A filter that leaves nothing is named in the error.
    """
    vocabulary, bags = tokenise(texts)
    if not vocabulary:
        raise InputError(
            f"none of the {len(texts):,} posts has a word in its `text`, which this model needs"
        )
    holds = incidence(bags, len(vocabulary))
    words = ~_stop_words(vocabulary, holds)
    posts = np.ones(bags.size, bool)
    while True:
        words &= holds.T @ posts.astype(np.int32) >= min_word_posts
        _require(words, f"no word is in {min_word_posts} or more posts", "--min-word-posts")
        kept = posts & (bags.keeping(words).lengths >= min_post_words)
        _require(kept, f"no post has {min_post_words} or more usable words", "--min-post-words")
        counts = np.bincount(authors, kept)
        kept &= counts[authors] >= min_user_posts
        reason = f"no user has {min_user_posts} or more usable posts (the most is {counts.max():g})"
        _require(kept, reason, "--min-user-posts")
        if (kept == posts).all():
            chosen = [vocabulary[word] for word in np.flatnonzero(words)]
            return Corpus(chosen, bags.keeping(words), np.flatnonzero(kept))
        posts = kept


def word_counts(bags: Bags, vocabulary_size: int) -> sparse.csr_array:
    """How often each word (column) is in each bag (row)."""
    ones = np.ones(len(bags.words), np.int32)
    shape = (bags.size, vocabulary_size)
    counts = sparse.csr_array((ones, bags.words, bags.starts), shape, copy=True)
    counts.sum_duplicates()
    return counts


def incidence(bags: Bags, vocabulary_size: int) -> sparse.csr_array:
    return word_counts(bags, vocabulary_size).sign()


def _require(left: Array, reason: str, option: str) -> None:
    if not left.any():
        raise InputError(f"too little text: {reason}; lower {option}, or give more posts")


def _stop_words(vocabulary: list[str], holds: sparse.csr_array) -> Array:
    """Marks each word that is a stop word in the language of most of the posts that hold it.
    All lists at once would drop "son" and "die" from English."""
    numbers = {word: number for number, word in enumerate(vocabulary)}
    languages = sorted(set(stopwords.languages()))
    lists = np.zeros((len(vocabulary), len(languages)), np.int8)
    for column, language in enumerate(languages):
        listed = words_in(" ".join(stopwords.get_stopwords(language) + _UNLISTED.get(language, [])))
        lists[[numbers[word] for word in listed if word in numbers], column] = 1
    hits = (holds @ sparse.csr_array(lists)).toarray()
    commonest = np.argsort(-hits.sum(axis=0), kind="stable")  # which wins a tie
    telling = np.flatnonzero(hits.max(axis=1) >= _LANGUAGE_HITS)
    spoken = commonest[hits[telling][:, commonest].argmax(axis=1)]
    speaks = sparse.csr_array((np.ones(len(telling), np.int32), (telling, spoken)), hits.shape)
    posts = (holds.T @ speaks).toarray()
    return np.asarray(2 * (posts * lists).sum(axis=1) > posts.sum(axis=1))
