"""The report as one HTML page that needs nothing else: no script, no font, no network."""

import io
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup
lazy from matplotlib import rc_context
lazy from matplotlib.figure import Figure

from ripplerank.evaluate import task_named
from ripplerank.evaluate.task import Findings, Plot
from ripplerank.models.tables import Cell, shown


def page(title: str, findings: Mapping[str, Findings], subtitle: str = "") -> str:
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    return template.render(
        title=title,
        subtitle=subtitle,
        findings=findings,
        task=task_named,
        svg=_svg,
        shown=shown,
        numeric=_numeric,
    )


def _numeric(rows: list[list[Cell]], column: int) -> bool:
    return any(isinstance(row[column], int | float) for row in rows)


def _svg(plot: Plot) -> Markup:
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": plot.title, "text.parse_math": False}):
        figure = Figure(figsize=(7.2, 3.6), layout="constrained")
        axes = figure.subplots()
        for index, (label, values) in enumerate(plot.lines.items()):
            marker = "osD^vP*X<>"[index % 10] if len(plot.x) <= 30 else ""
            points = [float("nan") if value is None else value for value in values]
            axes.plot(plot.x, points, marker=marker, markersize=4, label=label)
        axes.set(title=plot.title, xlabel=plot.x_label, ylabel=plot.y_label)
        axes.axhline(0, color="grey", linewidth=0.5)  # and so the scale starts there
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        figure.legend(loc="outside right center", frameon=False)
        drawing = io.StringIO()
        unsigned = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(drawing, format="svg", metadata=unsigned)
    return Markup("<svg" + drawing.getvalue().partition("<svg")[2])
