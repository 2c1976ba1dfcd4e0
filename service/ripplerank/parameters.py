"""What a board counts and how it weighs it, and the names of the models and lists."""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Self

import msgspec

from ripplerank.errors import InputError
from ripplerank.times import DAY, FOREVER, HOUR, Duration, format_duration, parse_duration

DEFAULT_MODEL = "guarded"
TEMPORAL_MODELS = (DEFAULT_MODEL, "inc", "t-mdu", "t-count", "t-ratio", "forecast")
# Each is its temporal twin with no half-life and no retention.
STATIC_MODELS = {"mdu": "t-mdu", "count": "t-count", "ratio": "t-ratio"}
MODELS = (*TEMPORAL_MODELS, *STATIC_MODELS)
LISTS = ("viral_users", "viral_items", "susceptible_users")
ITEM_KINDS = ("hashtag", "link", "post")
AUTO = "auto"


class Parameters(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Durations are in microseconds. Build one from what a person writes with `parse`."""

    half_life: int | None = DAY
    retention: int | None = 10 * DAY
    step: int | None = None  # None: a 24th of the half-life, which need not be a whole number
    items: tuple[str, ...] = ("hashtag", "link")
    languages: tuple[str, ...] = ()  # empty: all
    delta: float = 0.5
    beta: float = 2.0
    cap: float = 2.0
    seed: int = 0

    @classmethod
    def parse(
        cls,
        *,
        half_life: Duration = "24h",
        retention: Duration = AUTO,
        step: Duration = AUTO,
        items: str | Iterable[str] = "hashtag,link",
        languages: str | Iterable[str] = "",
        delta: float = 0.5,
        beta: float = 2.0,
        cap: float = 2.0,
        seed: int = 0,
    ) -> Self:
        span = parse_duration(half_life)
        kinds = _words(items)
        if not kinds or not set(kinds) <= set(ITEM_KINDS):
            raise InputError(f"items must be some of {', '.join(ITEM_KINDS)}, not {items!r}")
        if not (0 < delta <= 1 and 0 <= beta <= 16 and 0 < cap < math.inf and 0 <= seed < 2**63):
            raise InputError("need 0 < delta <= 1, 0 <= beta <= 16, cap > 0 and seed >= 0")
        return cls(
            half_life=span,
            retention=(span and 10 * span) if retention == AUTO else parse_duration(retention),
            step=None if step == AUTO else parse_duration(step),
            items=kinds,
            languages=_words(tag.split("-")[0] for tag in _words(languages)),
            delta=delta,
            beta=beta,
            cap=cap,
            seed=seed,
        )

    def describe(self) -> dict[str, Any]:
        """The arguments of `parse` that give these parameters."""
        return msgspec.structs.asdict(self) | {
            "half_life": format_duration(self.half_life),
            "retention": format_duration(self.retention),
            "step": format_duration(self.step) if self.step else AUTO,
        }

    def conflict(self, wanted: Parameters) -> str:
        """How these, which a board was built with, differ from those now asked of it."""
        built, asked = self.describe(), wanted.describe()
        name = next(name for name in built if built[name] != asked[name])
        return f"it was built with {name} {built[name]}, not {asked[name]}"

    @property
    def step_length(self) -> Fraction:
        if self.step is None and self.half_life is not None:
            return Fraction(self.half_life, 24)
        return Fraction(self.step or HOUR)

    def step_of(self, time: Any) -> Any:
        """The step, counted from the epoch, of a time or of an array of them."""
        length = self.step_length
        return time * length.denominator // length.numerator

    def start_of(self, step: int) -> int:
        return math.ceil(step * self.step_length)

    def end_of(self, step: int) -> int:
        """The last instant of a step."""
        return self.start_of(step + 1) - 1

    @property
    def half_lives_per_step(self) -> float:
        return float(self.step_length / self.half_life) if self.half_life else 0.0

    def window_start(self, clock: int) -> int:
        """The earliest time at which an instance is still live."""
        if self.retention is None:
            return -FOREVER
        return self.start_of(self.step_of(clock) - math.ceil(self.retention / self.step_length) + 1)

    @property
    def reach(self) -> int:
        """How far apart in time a post or a delete may be from the events that it bears on."""
        return self.retention or FOREVER

    def temporal_twin(self, model: str) -> str:
        """The name under which the engine knows `model`."""
        if model not in MODELS:
            raise InputError(f"there is no model {model!r}: choose from {', '.join(MODELS)}")
        if model in STATIC_MODELS and (self.half_life or self.retention):
            raise InputError(
                f"{model} is a static model and needs half-life and retention 'none'; "
                f"its temporal twin is {STATIC_MODELS[model]}"
            )
        return STATIC_MODELS.get(model, model)


def _words(value: str | Iterable[str]) -> tuple[str, ...]:
    words = value.split(",") if isinstance(value, str) else value
    return tuple(sorted({word.strip().lower() for word in words} - {""}))
