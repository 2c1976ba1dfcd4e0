"""From batches to a `Stream`, by the rules of the live scores with no retention."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ripplerank.arrays import Array, Column, numbers, present
from ripplerank.engine.accounts import Accounts
from ripplerank.engine.clock import Clock, Moment
from ripplerank.engine.erasures import Erasures, erasures_in
from ripplerank.engine.names import Names, fingerprints
from ripplerank.engine.vocabulary import Vocabulary
from ripplerank.errors import InputError
from ripplerank.events.batch import Batch, Events, Kind, in_languages, select
from ripplerank.events.items import post_items
from ripplerank.models.stream import Follows, Roster, Stream
from ripplerank.parameters import Parameters
from ripplerank.times import FOREVER


@dataclass(frozen=True, kw_only=True)
class Selection:
    """Which events a stream is made of. Times are those of the events themselves."""

    parameters: Parameters = field(default_factory=Parameters)  # its items and languages
    since: int = -FOREVER
    until: int = FOREVER  # exclusive
    window: int | None = None  # only this long, up to `until` or else to the stream's clock
    excluded_users: frozenset[str] = frozenset()
    excluded_items: frozenset[str] = frozenset()
    erasures: Mapping[int, int] = field(default_factory=dict)  # beside those in the events


def load_stream(batches: Iterable[Batch], selection: Selection | None = None) -> Stream:
    """Raises InputError if no post or repost is left."""
    selection = selection or Selection()
    events = Batch.join([Batch(batch.events) for batch in batches]).events
    read = len(events)
    erasures = Erasures()
    erasures.add(selection.erasures)
    erasures.add(erasures_in(events))
    events = select(events, ~erasures.cover(events) & (numbers(events["kind"]) != Kind.ERASE))

    kind, time = numbers(events["kind"]), numbers(events["time"])
    accounts = Accounts()
    accounts.exclusions = selection.excluded_users
    user = accounts.number(events["user"], events["user_name"], time)
    given = accounts.number(events["author"], events["author_name"], time)
    stands, parent, message = _join(events, kind)
    author = np.where(kind == Kind.REPOST, np.where(given > 0, given, user[parent]), 0)
    lang = pc.coalesce(events["lang"], events["lang"].take(parent))

    excluded = accounts.excluded()
    stands &= (kind == Kind.POST) | (author != user)  # an unknown author is the user's own, too
    stands &= ~excluded[user] & ~excluded[author]
    if languages := selection.parameters.languages:
        stands &= in_languages(lang, languages)
    since, until = _span(selection, time[stands], user[stands])
    rows = np.flatnonzero(stands & (time >= since) & (time < until))
    if not len(rows):
        raise InputError(
            f"no post or repost is left of {read:,} events: "
            f"{np.count_nonzero(stands):,} stand, and none of those is in the range of time"
            if stands.any()
            else f"none of the {read:,} events is a post, or a repost with a known author, "
            "that stands and is in a wanted language"
        )
    order = pa.table({"time": time[rows], "id": events["id"].take(rows)})
    rows = rows[numbers(pc.sort_indices(order, [("time", "ascending"), ("id", "ascending")]))]
    links = np.flatnonzero((kind == Kind.FOLLOW) | (kind == Kind.UNFOLLOW))
    links = links[(time[links] < until) & (user[links] != given[links])]
    links = links[~excluded[user[links]] & ~excluded[given[links]]]

    named = np.concatenate([user[rows], author[rows], user[links], given[links]])
    kept, number = _in_order(accounts.ids.column(), named)
    first_seen = np.full(len(number), FOREVER)
    np.minimum.at(first_seen, named, time[np.concatenate([rows, rows, links, links])])
    items, item_lists = _items(events, rows, parent[rows], selection)
    _, first, inverse = np.unique(message[rows], return_index=True, return_inverse=True)
    return Stream(
        users=_roster(accounts.ids.column().take(kept), accounts.labels(kept)),
        items=items,
        first_seen=first_seen[kept],
        id=events["id"].take(rows),
        time=time[rows],
        user=number[user[rows]],
        author=number[author[rows]],
        message=np.argsort(np.argsort(first)).astype(np.int32)[inverse],
        text=pc.coalesce(events["text"].take(parent[rows]), events["text"].take(rows)),
        lang=lang.take(rows),
        item_lists=item_lists,
        follows=_spells(number[user[links]], number[given[links]], time[links], kind[links]),
    )


def background(earlier: Iterable[Batch], wanted: list[Batch]) -> Iterator[Batch]:
    """What `wanted` needs of earlier events: follows, handles, and the posts that it reposts."""
    posts = (fingerprints(batch.events["of"].drop_null()) for batch in wanted)
    reposted = np.unique(np.concatenate([np.zeros(1, np.uint64), *posts]))
    for batch in earlier:
        kind, ids = numbers(batch.events["kind"]), fingerprints(batch.events["id"].fill_null(""))
        needed = reposted[np.searchsorted(reposted, ids, "right") - 1] == ids
        yield Batch(select(batch.events, needed | (kind >= Kind.NAME)))


def _join(events: Events, kind: Array) -> tuple[Array, Array, Array]:
    """Which rows are first copies of acts that no delete took back; the row of each one's post,
    or else its own; and the number of its post's id."""
    names = Names()
    id, of = names.number(events["id"]), names.number(events["of"])
    of[kind != Kind.REPOST] = 0
    own = np.arange(len(kind))
    acts = own[kind <= Kind.REPOST]
    first = np.full(len(names), len(kind))
    np.minimum.at(first, id[acts], acts)
    deleted = np.zeros(len(names), bool)
    deleted[id[kind == Kind.DELETE]] = True
    parent = np.where(np.append(kind, -1)[first[of]] == Kind.POST, first[of], own)
    return (first[id] == own) & ~deleted[id] & ~deleted[of], parent, np.where(of > 0, of, id)


def _span(selection: Selection, time: Array, user: Array) -> tuple[int, int]:
    since, until = selection.since, selection.until
    if selection.window is None:
        return since, until
    if until == FOREVER:
        # The clock, so that one misdated event cannot drag the window away.
        clock = Clock(selection.window, Moment())
        clock.observe(time, user.astype(np.uint64), time)
        until = (clock.read().time or 0) + 1
    return max(since, until - selection.window), until


def _in_order(ids: Column, used: Array) -> tuple[Array, Array]:
    """The old numbers that are used, in the order of their ids, and the new number of each old."""
    kept = np.flatnonzero(np.bincount(used, minlength=1)[1:]) + 1
    kept = kept[numbers(pc.sort_indices(ids.take(kept)))]
    number = np.full(len(ids), -1, np.int32)
    number[kept] = np.arange(len(kept))
    return kept, number


def _roster(ids: Column, names: Column) -> Roster:
    return Roster(ids.cast(pa.string()), names.cast(pa.string()))


def _items(
    events: Events, rows: Array, parents: Array, selection: Selection
) -> tuple[Roster, Column]:
    vocabulary = Vocabulary(selection.parameters.items)
    vocabulary.exclusions = selection.excluded_items
    lists = events["items"].take(np.where(present(events["items"])[rows], rows, parents))
    spelt = vocabulary.number(lists.flatten())
    owner = np.repeat(np.arange(len(rows)), numbers(pc.list_value_length(lists).fill_null(0)))
    if "post" in selection.parameters.items:
        posts = vocabulary.number(post_items(events).take(rows))
        spelt, owner = np.append(spelt, posts), np.append(owner, np.arange(len(rows)))
    np.add.at(vocabulary.uses, spelt, 1)
    item = vocabulary.counted_items()[spelt]
    kept, number = _in_order(vocabulary.keys.column(), item)
    uses = np.sort((owner << 32 | number[item])[item > 0])
    uses = uses[np.diff(uses, prepend=-1) > 0]
    bounds = np.searchsorted(uses >> 32, np.arange(len(rows) + 1))
    return (
        _roster(vocabulary.keys.column().take(kept), vocabulary.labels(kept)),
        pa.LargeListArray.from_arrays(bounds, uses.astype(np.int32)),
    )


def _spells(follower: Array, followee: Array, time: Array, kind: Array) -> Follows:
    pair = follower.astype(np.int64) << 32 | followee
    order = np.lexsort((kind, time, pair))
    pair, time, follows = pair[order], time[order], kind[order] == Kind.FOLLOW
    turns = (np.diff(pair, prepend=-1) != 0) | (follows != np.roll(follows, 1))
    pair, time, follows = pair[turns], time[turns], follows[turns]
    until = np.where(np.diff(pair, append=-1) == 0, np.roll(time, -1), FOREVER)
    pair = pair[follows]
    return Follows(
        (pair >> 32).astype(np.int32), pair.astype(np.int32), time[follows], until[follows]
    )
