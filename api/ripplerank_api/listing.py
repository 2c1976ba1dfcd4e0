"""One page of one list, as a reader has asked for it: filtered, grouped and set beside its past."""

from dataclasses import dataclass
from typing import Literal, NotRequired, cast

from fastapi import HTTPException
from typing_extensions import TypedDict

from ripplerank.errors import InputError
from ripplerank.parameters import DEFAULT_MODEL
from ripplerank.rankings import ITEM_LISTS, MAX_K, SIGNALS, Named, Row, TopList
from ripplerank.snapshot import Snapshot, State
from ripplerank.times import format_time
from ripplerank_api.communities import ranking_of
from ripplerank_api.context import Context
from ripplerank_api.reader import View

ListName = Literal["viral-users", "viral-items", "susceptible-users", "rising", "suspicious"]
ItemKind = Literal["hashtag", "link", "post", "other"]

TREND_STEPS = 24

_WHY_EMPTY = {
    "rising": "no item is being used by many more accounts than usual",
    "suspicious": "no small group has far more reposts than reach",
}


class Place(Row):
    change: int | None  # places gained since `compared_with`; null if it was not in the top 100
    trend: NotRequired[list[float | None]]  # its scores as the last steps ended, oldest first
    grouped: NotRequired[list[Named]]  # the items that have spread exactly as this one has


class Top(TypedDict):
    board: str
    as_of: str | None
    version: int
    model: str
    community: str | None
    state: State
    stale_seconds: int | None
    complete_since: str | None
    compared_with: str | None
    note: str | None
    total: int  # rows that can be paged through
    results: list[Place]


@dataclass(frozen=True)
class Wanted:
    name: str  # as a snapshot has it
    model: str = DEFAULT_MODEL
    k: int = 10
    offset: int = 0
    kind: ItemKind | None = None
    group: bool = False
    trend: bool = False
    at: int | None = None
    version: int | None = None
    community: str | None = None


def page(context: Context, view: View, wanted: Wanted) -> Top:
    """This may block on the store."""
    assert view.status
    name, past, parameters = wanted.name, view.past, view.spec.parameters
    model = parameters.temporal_twin(wanted.model)
    hidden = context.reader.catalog.excluded("item" if name in ITEM_LISTS else "user")
    snapshot, is_latest = _snapshot(context, view, wanted, model)
    ranking = snapshot.ranking(name, model)
    top, grouped = _selected(snapshot, wanted, model, hidden)
    rows = top.rows(wanted.offset + wanted.k)[wanted.offset :]

    began = parameters.start_of(parameters.step_of(ranking.as_of or 0))
    earlier = past.up_to(began - 1)
    # The history holds only the overall top, which does not give a community's past ranks.
    if compared := earlier and wanted.community is None:
        before = _selected(past.frame(earlier - 1).snapshot, wanted, model, hidden)[0].ids
    ranks = {id: rank for rank, id in enumerate(before, 1)} if compared else {}
    results = cast(list[Place], rows)
    for place in results:
        place["change"] = ranks[place["id"]] - place["rank"] if place["id"] in ranks else None
        if place["id"] in grouped:
            place["grouped"] = grouped[place["id"]]
    if wanted.trend:
        frames, ids = slice(max(earlier - TREND_STEPS, 0), earlier), [row["id"] for row in rows]
        trends = past.trends(name, "" if name in SIGNALS else model, ids, frames)
        for place, trend in zip(results, trends, strict=True):
            place["trend"] = trend
    return Top(
        board=view.spec.name,
        as_of=format_time(ranking.as_of),
        version=snapshot.version,
        model=wanted.model,
        community=wanted.community,
        state=view.status.state,
        stale_seconds=view.stale_seconds,
        complete_since=format_time(view.status.complete_since),
        compared_with=format_time(past.times[earlier - 1]) if compared else None,
        note=None if top.ids else _why_empty(view, wanted, ranking.lists.get(name), is_latest),
        total=len(top.ids),
        results=results,
    )


def _snapshot(context: Context, view: View, wanted: Wanted, model: str) -> tuple[Snapshot, bool]:
    """The one to answer from, and whether it is the latest."""
    assert view.snapshot
    latest, past, at = view.snapshot, view.past, wanted.at
    if at is not None and at < (latest.models[DEFAULT_MODEL].as_of or 0):
        if wanted.community is not None:
            raise InputError("the history is not kept by community: leave out `at` or `community`")
        step_of, count = view.spec.parameters.step_of, past.up_to(at)
        if count and step_of(past.times[count - 1]) >= step_of(at) - 1:
            return past.frame(count - 1).snapshot, False
        if step_of(at) - 1 in past.timeline.missing:
            raise HTTPException(503, "the rankings of that time are still being worked out")
        begins = f": it begins at {format_time(past.times[0])}" if past.times else ""
        raise HTTPException(404, f"the history holds nothing for that time{begins}")
    if wanted.version in (None, latest.version):
        if wanted.community is not None:
            theirs = ranking_of(context, view, wanted.name, model, wanted.community)
            latest = Snapshot(latest.version, {model: theirs}, theirs, latest.companions)
        view.served.keep(latest, wanted.name, model, wanted.community)
        return latest, True
    if kept := view.served.recall(wanted.version or 0, wanted.name, model, wanted.community):
        return kept, False
    raise HTTPException(410, "that version is no longer kept: begin again at the first page")


def _selected(
    snapshot: Snapshot, wanted: Wanted, model: str, hidden: set[str]
) -> tuple[TopList, dict[str, list[Named]]]:
    """What is left of the list, and the items that each of those stands for."""
    whole = snapshot.models.get(model) if wanted.name not in SIGNALS else snapshot.signals
    top = (whole.lists.get(wanted.name) if whole else None) or TopList([], [], [], [], [])
    top, grouped = top.without(hidden), dict[str, list[Named]]()
    if wanted.name not in ITEM_LISTS:
        return top, grouped
    if wanted.kind:
        top = top.take([at for at, kind in enumerate(top.kinds or ()) if kind == wanted.kind])
    if wanted.group:
        alike = {key: keys[0] for keys in snapshot.companions for key in keys}
        leaders: dict[object, int] = {}
        for at, key in enumerate(top.ids):
            # The sets are refreshed less often than the lists, so equal weights confirm them.
            leader = leaders.setdefault((alike.get(key, key), top.weights[at]), at)
            if leader != at:
                grouped.setdefault(top.ids[leader], []).append(Named(id=key, name=top.names[at]))
        top = top.take(list(leaders.values()))
    return top, grouped


def _why_empty(view: View, wanted: Wanted, whole: TopList | None, is_latest: bool) -> str:
    assert view.status
    if whole and whole.ids:
        if wanted.kind and wanted.name in ITEM_LISTS:
            return (
                f"no item of the kind {wanted.kind} is among the top {min(len(whole.ids), MAX_K)}"
            )
        return "all that it held has been excluded"
    if is_latest and not view.status.counts.live_instances:
        return view.status.counts.why_empty()
    if wanted.community is not None:
        return f"this list has nothing from community {wanted.community}"
    if wanted.name in SIGNALS:
        behind = is_latest and view.status.state == "catching_up"
        return (
            "it is worked out once the board has caught up" if behind else _WHY_EMPTY[wanted.name]
        )
    if wanted.model.endswith("ratio"):
        return "a ratio needs original posts in the window, and there are none"
    return "no repost counted at that time"
