"""What every format's reader fills in.

A reader yields samples as it goes: frames of `viewing`, `time_ms`, `x`, `y` and any `pupil`. All
else stays in the `Export`, and is complete only at the end, since a file may name a stimulus
after its samples.
"""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.options import ReadOptions, TimeUnit
from gazeline.gaze.screen import Screen
from gazeline.gaze.source import Source
from gazeline.inputs.images import IMAGE_SUFFIXES

Unit = Literal["px", "fraction", "deg", "href", "unknown"]

NS_PER: dict[TimeUnit, int] = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
CALENDAR_CLOCK_FROM_MS = 1e11  # Such a clock counts from 1970, and float64 cannot hold its digits.
MAX_VIEWINGS = 1_000_000
MAX_EVENTS = 10_000_000
LABELS = ("recording", "participant", "trial", "stimulus")
SAMPLE = ("time_ms", "x", "y", "pupil")
SENTINELS = (-999, -9999, 9999, -32768, 1e8)  # The last two are EyeLink's own.
VARIABLE = "variable:"
"""How the name of a column begins that holds a trial variable."""
CORNER = ("left", "top", "scroll")
"""Optional columns: how far the stimulus is from where `Shown` has it, and is scrolled."""
_NUMBERS = dict.fromkeys(
    ("start_ms", "end_ms", "x", "y", "end_x", "end_y", *CORNER, "pupil"), pl.Float64
)
EVENT_SCHEMA = pl.Schema({"viewing": pl.UInt32, "kind": pl.String, "eye": pl.String, **_NUMBERS})


@dataclass(frozen=True)
class Shown:
    """How a stimulus lay on the screen. Without a size it was shown at its own."""

    x: float = 0
    y: float = 0
    width: float | None = None
    height: float | None = None
    centred: bool = False
    """`x` and `y` are its centre, and not its top left corner."""


@dataclass
class Viewing:
    """One unbroken trial of one recording, on one stimulus."""

    recording: str
    participant: str | None = None
    trial: str | None = None
    stimulus: str | None = None
    onset_ms: float | None = None
    """When the stimulus appeared, if not at the first sample."""
    unit: Unit = "px"
    event_unit: Unit | None = None
    """Where the vendor's events have another unit than the samples."""
    screen: Screen | None = None
    px_per_deg: float | None = None
    window_px: float | None = None
    """The width of the browser's view of a page."""
    declared_hz: float | None = None
    shown: Shown | None = None
    ordered: bool = True
    """False where a list of fixations gives neither times nor an order."""
    variables: dict[str, str] = field(default_factory=dict)
    messages: list[tuple[float, str]] = field(default_factory=list)
    """Each with its time. The viewings of one trial share this list, and `variables`."""


@dataclass
class Export:
    source: Source
    options: ReadOptions = field(default_factory=ReadOptions)
    format: str = ""
    viewings: list[Viewing] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clock_origin_ns: int | None = None
    _events: list[pl.DataFrame] = field(default_factory=list)
    _event_count: int = 0
    _by_labels: dict[tuple[Any, ...], int] = field(default_factory=dict)
    _latest: dict[tuple[Any, ...], int] = field(default_factory=dict)
    _owners: dict[str, str | None] = field(default_factory=dict)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.source.location}: {problem}")

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def add_viewing(self, viewing: Viewing) -> int:
        if len(self.viewings) == MAX_VIEWINGS:
            raise self.error(f"it has more than {MAX_VIEWINGS:,} trials.")
        self.viewings.append(viewing)
        return len(self.viewings) - 1

    def label(self, rows: pl.DataFrame, like: Viewing) -> pl.DataFrame:
        """Add `viewing`, from the columns of `LABELS` that the rows have. `like` gives the rest.

        A stimulus that comes back is a new viewing, unless `trial` or `repeat` says otherwise.
        """
        keys = [name for name in (*LABELS, "repeat") if name in rows]
        if rows.is_empty() or not keys:
            number = 0 if rows.is_empty() else self._viewing_for({}, like)
            return self._with_variables(rows.with_columns(viewing=pl.lit(number, pl.UInt32)))
        whose = [name for name in LABELS[:2] if name in rows]
        runs = rows.select(pl.struct(keys).rle().alias("run"))["run"].struct.unnest()
        if whose and len(runs) > len(rows) // 20:  # The rows of several people take turns.
            rows = rows.sort(pl.int_range(pl.len()).min().over(whose), maintain_order=True)
            runs = rows.select(pl.struct(keys).rle().alias("run"))["run"].struct.unnest()
        numbers = pl.Series(
            [self._viewing_for(run, like) for run in runs["value"]], dtype=pl.UInt32
        )
        return self._with_variables(
            rows.with_columns(viewing=numbers.to_numpy().repeat(runs["len"].to_numpy()))
        )

    def _with_variables(self, rows: pl.DataFrame) -> pl.DataFrame:
        if names := [name for name in rows.columns if name.startswith(VARIABLE)]:
            firsts = (pl.nth(rows.columns.index(name)).drop_nulls().first() for name in names)
            for number, *values in rows.group_by("viewing").agg(firsts).rows():
                for name, value in zip(names, values, strict=True):
                    if value is not None:
                        self.viewings[number].variables.setdefault(
                            name.removeprefix(VARIABLE), value
                        )
        return rows

    def add_events(self, events: pl.DataFrame) -> None:
        """Keep the vendor's events: some of the columns of `EVENT_SCHEMA`."""
        self._event_count += len(events)
        if self._event_count > MAX_EVENTS:
            raise self.error(f"it has more than {MAX_EVENTS:,} events. Split it.")
        absent = {name: pl.lit(None) for name in EVENT_SCHEMA if name not in events}
        self._events.append(
            events.with_columns(**absent).select(EVENT_SCHEMA.names()).cast(EVENT_SCHEMA)
        )

    def events(self) -> pl.DataFrame:
        return pl.concat([EVENT_SCHEMA.to_frame(), *self._events])

    def to_ms(self, clock: pl.Series, unit: TimeUnit) -> pl.Series:
        """The tracker's clock; a calendar clock counts from the file's first time instead."""
        first = clock.drop_nulls().first()
        if self.clock_origin_ns is None and isinstance(first, int | float):
            on_calendar = first * NS_PER[unit] / NS_PER["ms"] > CALENDAR_CLOCK_FROM_MS
            self.clock_origin_ns = int(first) * NS_PER[unit] if on_calendar else 0
        origin = (self.clock_origin_ns or 0) // NS_PER[unit]
        return in_ms(clock - origin if origin else clock, unit)

    def _viewing_for(self, labels: dict[str, Any], like: Viewing) -> int:
        key, whose = tuple(labels.values()), (labels.get("recording"), labels.get("participant"))
        number = self._by_labels.get(key)
        named = labels.get("trial") is not None or "repeat" in labels
        if number is None or not (named or self._latest[whose] == number):
            given = {name: labels[name] for name in LABELS[1:] if labels.get(name) is not None}
            if str(given.get("trial")).lower().endswith(IMAGE_SUFFIXES):
                given.setdefault("stimulus", given["trial"])
            name = whose[0] or whose[1] or like.recording
            if self._owners.setdefault(name, whose[1]) != whose[1]:
                name = f"{whose[1]}/{name}"
            number = self._by_labels[key] = self.add_viewing(
                replace(like, recording=name, variables={}, **given)
            )
        self._latest[whose] = number
        return number


def in_ms(times: pl.Series, unit: TimeUnit) -> pl.Series:
    if unit == "s":  # Rounding to the nanosecond takes out what binary fractions add.
        return (times.cast(pl.Float64) * 1000).round(6)
    return times.cast(pl.Float64) / (NS_PER["ms"] // NS_PER[unit])


def merge_eyes(rows: pl.DataFrame) -> pl.DataFrame:
    """Add `x` and `y`: the mean of those of `left_x, left_y` and `right_x, right_y` that see."""
    eyes = [eye for eye in ("left", "right") if f"{eye}_x" in rows and f"{eye}_y" in rows]
    for eye in eyes:
        rows = mark_lost(rows, is_placeholder(f"{eye}_"), f"{eye}_")
    return with_pupil(rows).with_columns(
        pl.mean_horizontal(f"{eye}_{axis}" for eye in eyes).alias(axis) for axis in "xy"
    )


def with_pupil(rows: pl.DataFrame) -> pl.DataFrame:
    """`pupil` is the mean of whichever of `left_pupil`, `right_pupil` and itself are above 0."""
    names = [name for name in ("left_pupil", "right_pupil", "pupil") if name in rows][:2]
    sizes = [pl.when(pl.col(name) > 0).then(name) for name in names]
    return rows.with_columns(pupil=pl.mean_horizontal(sizes) if sizes else pl.lit(None, pl.Float64))


def is_placeholder(prefix: str = "", zero_too: bool = True) -> pl.Expr:
    """What trackers write for lost gaze: 0, 0 or -1, -1, or a value far off any screen."""
    x, y = pl.col(f"{prefix}x"), pl.col(f"{prefix}y")
    is_sentinel = pl.any_horizontal(x == value for value in SENTINELS)
    return (x == y) & ((x == -1) | ((x == 0) & zero_too) | is_sentinel)


def mark_lost(rows: pl.DataFrame, lost: pl.Expr, prefix: str = "") -> pl.DataFrame:
    """Null both coordinates where `lost` holds, or where either is missing."""
    x, y = pl.col(f"{prefix}x"), pl.col(f"{prefix}y")
    seen = ~lost.fill_null(False) & x.is_finite() & y.is_finite()
    return rows.with_columns(pl.when(seen).then(x), pl.when(seen).then(y))
