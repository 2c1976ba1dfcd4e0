"""Fitting from Python."""

from typing import Any

from ripplerank import times
from ripplerank.library import Source, batches_of
from ripplerank.models import model_named
from ripplerank.models.base import Fitted
from ripplerank.models.loading import Selection, load_stream
from ripplerank.models.options import Progress, parse_options, silent
from ripplerank.parameters import Parameters


def fit(
    model: str,
    source: Source,
    *,
    since: times.Instant | None = None,
    until: times.Instant | None = None,
    items: str = "hashtag,link",
    languages: str = "",
    seed: int = 0,
    progress: Progress = silent,
    **options: Any,
) -> Fitted:
    """Fit a model on files or event dicts. Other keywords are the model's own options."""
    form = model_named(model)
    parse_options(form.Options, options)  # before the slow part
    selection = Selection(
        parameters=Parameters.parse(items=items, languages=languages),
        since=-times.FOREVER if since is None else times.parse_time(since),
        until=times.FOREVER if until is None else times.parse_time(until),
    )
    stream = load_stream(batches_of(source), selection)
    return form.fit(stream, seed=seed, progress=progress, **options)
