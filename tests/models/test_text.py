import numpy as np
import pytest

from ripplerank.errors import InputError
from ripplerank.models.text import encode, tokenise, words_in
from ripplerank.models.text_filters import build_corpus


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("ＡＲＴ Art #art ❤️art", ["art"] * 4),
        ("schön schon Straße", ["schön", "schon", "strasse"]),
        ("नमस्ते दुनिया", ["नमस्ते", "दुनिया"]),
        ("Привет, мир! مرحبا 안녕하세요", ["привет", "мир", "مرحبا", "안녕하세요"]),
        ("iPhoneを買う。猫", ["iphone", "を買", "買う", "猫"]),
        ("น้ำดี", ["น้ํา", "าดี"]),
        ("@ann@example.org see www.example.org/a 12 :) 🦠", ["see"]),
    ],
)
def test_words(text, words):
    assert words_in(text) == words


def test_bags_hold_the_words_of_each_text():
    texts = ["bb aa bb", None, "", "cc,aa https://example.org 東京都"]
    vocabulary, bags = tokenise(texts)
    for row, text in enumerate(texts):
        words = bags.take(np.array([row])).words.tolist()
        assert words == sorted(vocabulary.index(word) for word in words_in(text or ""))
    known = encode(texts, {"cc": 0, "bb": 1})
    assert (known.starts.tolist(), known.words.tolist()) == ([0, 2, 2, 2, 3], [1, 1, 0])


@pytest.mark.parametrize("germans", [3, 300])
def test_a_stop_word_goes_by_the_language_of_the_posts_that_hold_it(germans):
    english = ["The bill will die with the son of the state"] * 1000
    german = ["Der Haushalt ist nicht die Steuer"] * germans
    both = build_corpus(english + german, np.zeros(1000 + germans, int)).vocabulary
    assert both == ["bill", "die", "son", "state", "haushalt", "steuer"]
    alone = build_corpus(german * 9, np.zeros(9 * germans, int), min_post_words=2).vocabulary
    assert alone == ["haushalt", "steuer"]


def test_filters_repeat_until_nothing_changes():
    # The quiet user goes, which makes "dd" rare, which makes the third post short.
    texts = ["aa bb", "aa bb", "aa dd", "dd bb"]
    corpus = build_corpus(texts, np.array([0, 0, 0, 1]), 2, 2, 2)
    assert (corpus.vocabulary, corpus.kept.tolist()) == (["aa", "bb"], [0, 1])
    assert corpus.bags.lengths.tolist() == [2, 2, 1, 1]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        ([], "has a word"),
        ([None, "https://example.org"], "has a word"),
        (["xx yy zz"], "--min-word-posts"),
        (["xx yy"] * 3, "--min-post-words"),
        (["xx yy zz"] * 3, r"the most is 3\); lower --min-user-posts"),
    ],
)
def test_the_filter_that_left_nothing_is_named(texts, cause):
    with pytest.raises(InputError, match=cause):
        build_corpus(texts, np.zeros(len(texts), int))
