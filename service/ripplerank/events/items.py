"""Items: finding them in text, and the key under which their spellings count as one."""

import unicodedata
from functools import cache
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
lazy import regex

from ripplerank.arrays import Column, numbers
from ripplerank.events.batch import Events, Kind

_POST_PREFIX = "post:"

_TRACKING = frozenset(
    """
    fbclid gclid gclsrc dclid gbraid wbraid msclkid yclid twclid ttclid igsh igshid mc_cid
    mc_eid mkt_tok _ga _gl _hsenc _hsmi ref_src ref_url
    """.split()
)
# Short names are tracking on these hosts, and may be content on any other.
_TRACKING_BY_HOST = {
    "twitter.com": {"s", "t"},
    "x.com": {"s", "t"},
    "youtu.be": {"si", "feature"},
    "youtube.com": {"si", "feature"},
    "open.spotify.com": {"si"},
}
# Spellings that lower-casing cannot turn into their key, and so need `item_key`.
_IRREGULAR = (
    r"^＃|^#.*[^\x00-\x7f]|^(?i:https?://).*[?#]|^https?://[^/]*[^a-z0-9./:-]|^H|^ht*[TPS]|^https?S"
)


def post_items(events: Events) -> Column:
    """The item that stands for each post, or for the post that each repost names."""
    post = pc.if_else(numbers(events["kind"]) == Kind.POST, events["id"], events["of"])
    return pc.binary_join_element_wise(_POST_PREFIX, post, "")


def kind_of(key: str) -> str:
    if key.startswith("#"):
        return "hashtag"
    if key.startswith(("http://", "https://")):
        return "link"
    return "post" if key.startswith(_POST_PREFIX) else "other"


def item_key(spelling: str) -> str:
    """The key of an item.

    >>> item_key("＃ＡＲＴ"), item_key("HTTPS://Example.org/A?utm_source=x&p=1#top")
    ('#art', 'https://example.org/A?p=1')
    """
    if spelling.startswith(("#", "＃")):
        # Folding can undo a composition, so normalise on both sides of it.
        folded = unicodedata.normalize("NFKC", spelling).casefold()
        return unicodedata.normalize("NFKC", folded)
    if spelling[:8].lower().startswith(("http://", "https://")):
        return _link_key(spelling)
    return spelling


def _link_key(link: str) -> str:
    address, _, query = link.partition("#")[0].partition("?")
    scheme, _, rest = address.partition("://")
    host, slash, path = rest.partition("/")
    host = host.lower()
    tracking = _TRACKING | _TRACKING_BY_HOST.get(host.removeprefix("www."), set())
    kept = [
        parameter
        for parameter in query.split("&")
        if (name := parameter.partition("=")[0].lower())
        and name not in tracking
        and not name.startswith("utm_")
    ]
    return f"{scheme.lower()}://{host}{slash}{path}{'?' if kept else ''}{'&'.join(kept)}"


def item_keys(spellings: Column) -> Column:
    """`item_key` of a whole column, which runs Python only for the irregular spellings."""
    keys = pc.if_else(pc.starts_with(spellings, "#"), pc.ascii_lower(spellings), spellings)
    irregular = pc.match_substring_regex(spellings, f"(?s){_IRREGULAR}")
    if not numbers(irregular).any():
        return keys
    mended = [item_key(spelling) for spelling in spellings.filter(irregular).to_pylist()]
    return pc.replace_with_mask(keys, irregular, pa.array(mended, keys.type))


@cache
def _item_pattern() -> Any:
    # Joiners, and the punctuation that Hebrew, Tibetan, Catalan and Japanese write inside words.
    inner = r"\p{L}\p{M}\p{Nd}_\u200c\u200d\u00b7\u05be\u05f3\u05f4\u0f0b\u0f0c\ua67e"
    inner += r"\u3003\u301c\u309b\u309c\u30a0\u30fb\uff5e"
    return regex.compile(
        rf"""
        (?P<link> (?<![A-Za-z0-9\#＃@]) (?i:https?):// [^\s<>"\u3000-\u303f\uff00-\uff65]++ )
        | (?: (?<![{inner}&]) | (?<=[\ufe0e\ufe0f]) )
          (?<! [a-z0-9]\.[a-z]{{2,12}}/[!-~]{{0,100}} )    # the fragment of a bare address
          (?P<tag> [\#＃] (?![\ufe0f\u20e3]) (?=[{inner}]*?[\p{{L}}\p{{M}}]) [{inner}]++ )
          (?! [\#＃…] | :// )
        """,
        regex.VERBOSE,
    )


def items_in(text: str) -> list[str]:
    """The hashtags and links in a text, as spelt. One that an ellipsis cuts short is left out.

    >>> items_in("#Art (https://example.org/a_(b)), #1 and #cut…")
    ['#Art', 'https://example.org/a_(b)']
    """
    found = []
    for link, tag in _item_pattern().findall(text):
        if tag:
            found.append(tag)
        elif "…" not in link:
            found.append(_without_punctuation(link))
    return found


def _without_punctuation(link: str) -> str:
    unopened = link.count(")") - link.count("(")
    end = len(link)
    while link[end - 1] in ".,;:!?'’”»]}" or (link[end - 1] == ")" and unopened > 0):
        unopened -= link[end - 1] == ")"
        end -= 1
    return link[:end]
