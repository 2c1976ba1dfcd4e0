from random import Random

import pyarrow as pa
import pytest

from ripplerank.events.items import item_key, item_keys


@pytest.mark.parametrize(
    ("spelling", "key"),
    [
        ("#ART", "#art"),
        ("＃ａｒｔ", "#art"),
        ("#Straße", "#strasse"),
        ("#scho\u0308n", "#schön"),
        ("Plain Text", "Plain Text"),
        ("HTTP://Example.ORG/Path#part", "http://example.org/Path"),
        ("https://example.org/?utm_source=a&s=term&fbclid=1", "https://example.org/?s=term"),
        ("https://x.com/a/status/1?s=20&t=abc", "https://x.com/a/status/1"),
    ],
)
def test_keys(spelling, key):
    assert item_key(spelling) == key


def test_the_column_form_matches_the_plain_one():
    random = Random(0)
    starts = [
        "#",
        "＃",
        "http://",
        "https://",
        "HTTPS://",
        "httpS://",
        "hTtp://",
        "htTp://",
        "H",
        "",
    ]
    parts = ["a", "B", "É", "/", "?", "#", "&", "utm_x=1", ".", "\n", "ß", "q=A"]
    spellings = [
        random.choice(starts) + "".join(random.choices(parts, k=random.randrange(6)))
        for _ in range(5000)
    ]
    assert item_keys(pa.array(spellings)).to_pylist() == [item_key(one) for one in spellings]
