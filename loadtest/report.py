"""The kept results as tables and a chart, written into docs/performance.md between its markers."""

import json
import re
from pathlib import Path

from loadtest.cases import Case
from loadtest.contestants import HOME, Timing
from loadtest.parts.large import PATIENCE

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
OURS = "ripplerank"
_ASIDES = {"every model", "restart"}  # further timings of ours
_NO_PEERS = (OURS, "plain loop", *_ASIDES)
_LARGE = "ten months' worth"


def _table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def _timed(found):
    return {name: Timing(*timing) for name, timing in found.items() if timing}


def _fastest(found, but=()):
    peers = {name: one for name, one in _timed(found).items() if name not in (*_NO_PEERS, *but)}
    return min(peers.items(), key=lambda peer: peer[1].wall, default=None)


def _seconds(timing):
    return f"{timing[0]:,.2f} ({timing[1]:,.1f})"


def _lead(found, timing):
    return timing[0] / found[OURS][0]


def _against_peers(results, beside):
    rows = []
    for name, found in results.items():
        against = "none finished", f"**over {PATIENCE}×**"
        if fastest := _fastest(found, but=[beside]):
            peer, best = fastest
            against = f"{peer} {_seconds(best)}", f"**{_lead(found, best):.2f}×**"
        rows.append(
            [
                *(name, f"{Case(name).known['events']:,}", _seconds(found[OURS])),
                *against,
                *(_seconds(found[beside]), f"{_lead(found, found[beside]):.2f}×"),
            ]
        )
    return _table(["Input", "Events", OURS, "Fastest other", "Lead", beside, "Lead"], rows)


def files(kept):
    return _against_peers(kept["files"] | kept.get("large", {}), "plain loop")


def drain(kept):
    every = kept["drain"]["thesis month"]["every model"][0]
    after = f"On the month, every other model's lists are there too after {every:.2f} s.\n"
    return f"{_against_peers(kept['drain'], 'flink')}\n{after}"


def engine(kept):
    small, large = (kept["refresh"][name] for name in ("thesis month", _LARGE))
    labels = {
        "instances": ("Live instances", "{:,}"),
        "rate": ("Events a second, from the file to the first ranking, walks drawn", "{:,.0f}"),
        "refresh": ("Refresh of `guarded` after 1,000 reposts", "{:.3f} s"),
        "igraph": ("igraph, building the graph and solving PageRank", "{:.2f} s"),
        "inc": ("`inc`, from the pair tables and walks as they stand", "{:.3f} s"),
        "t-mdu": ("`t-mdu`, from the same tables and no first guess", "{:.3f} s"),
        "bytes per instance": ("Bytes of the process for each instance", "{:.0f}"),
    }
    rows = [
        [label, *(form.format(one[key]) if key in one else "" for one in (small, large))]
        for key, (label, form) in labels.items()
    ]
    return _table(["", "Thesis month", "Ten times that"], rows)


def live(kept):
    found = kept["live"]
    labels = {
        "visible p50": ("Produce to visible, median", "{:.2f} s"),
        "visible p99": ("Produce to visible, p99", "{:.2f} s"),
        "read p99 ms": ("`GET /v1/top` meanwhile, p99", "{:.1f} ms"),
        "worker cores": ("Cores that the worker used meanwhile", "{:.2f}"),
        "requests/s": ("`GET /v1/top`, k=100, requests a second", "{:,.0f}"),
        "peer requests/s": ("FastAPI with ZREVRANGE and a response model", "{:,.0f}"),
        "worker bytes per instance, caught up": (
            "Bytes of the worker for each instance, as it catches up",
            "{:.0f}",
        ),
        "worker bytes per instance": ("The same a minute later, filling in history", "{:.0f}"),
        "Redis bytes per instance": ("Bytes in Redis for each instance", "{:.0f}"),
    }
    rows = [[label, form.format(found[key])] for key, (label, form) in labels.items()]
    restart = kept["drain"]["thesis month"]["restart"][0]
    return _table(
        ["", ""],
        [*rows, ["A scorer, from getting this board until it serves it", f"{restart:.1f} s"]],
    )


def soak(kept):
    spans = [(start, start + 5) for start in range(0, 20, 5)]
    rows = [
        [name, *(f"{max(sizes[start:end]):,.0f}" for start, end in spans)]
        for name, sizes in kept["soak"].items()
    ]
    return _table(["Most MB in retentions", *(f"{start + 1}–{end}" for start, end in spans)], rows)


def chart(kept):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 2.8), layout="constrained")
    titles = {"files": "File to rankings", "drain": "Kafka backlog to rankings"}
    for axes, (part, title) in zip(figure.subplots(1, 2), titles.items(), strict=True):
        timings = _timed(kept[part]["thesis month"])
        names = sorted(timings.keys() - _ASIDES, key=lambda name: -timings[name].wall)
        colours = ["#2563eb" if name == OURS else "#b6bdc9" for name in names]
        bars = axes.barh(names, [timings[name].wall for name in names], color=colours)
        axes.bar_label(bars, fmt="%.1f s", padding=4)
        axes.set_title(f"{title}, thesis month", loc="left", fontsize=11)
        axes.margins(x=0.15)
        axes.xaxis.set_visible(False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    figure.savefig(PAGE.with_suffix(".png"), dpi=120)
    return "![Seconds that each contestant takes](performance.png)\n"


def write():
    """A section whose parts have not been run on this machine is left as it is."""
    kept = {path.stem: json.loads(path.read_text()) for path in HOME.glob("*.json")}
    needs = {
        files: {"files"},
        drain: {"drain"},
        engine: {"refresh"},
        live: {"live", "drain"},
        soak: {"soak"},
        chart: {"files", "drain"},
    }
    text = PAGE.read_text()
    for section, parts in needs.items():
        if parts <= kept.keys():
            mark, body = f"<!-- {section.__name__} -->", section(kept)
            text = re.sub(f"(?s){mark}.*?<!-- end -->", f"{mark}\n\n{body}\n<!-- end -->", text)
            print(body)
    PAGE.write_text(text)
