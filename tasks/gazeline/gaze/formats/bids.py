"""BIDS eye tracking: a `_physio.tsv.gz` with no header, which a JSON sidecar describes."""

import json
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.export import Export, Viewing, in_ms
from gazeline.gaze.formats import units
from gazeline.gaze.formats.plain import PLAIN, read_plain
from gazeline.gaze.formats.sheet import Header, Layout, Sheet, text_blocks
from gazeline.gaze.screen import Screen
from gazeline.gaze.source import Source

FIRST_COLUMNS = ("timestamp", "x_coordinate", "y_coordinate")  # The standard fixes their order.
FOLDERS_TO_ROOT = 4
ORIGINS = {"top left": "top_left", "bottom left": "bottom_left", "center center": "centre"}
_ROW = re.compile(r"-?\d[\d.e+-]*(\t(-?[\d.][\d.e+-]*|n/a|nan)){2}(\t.*)?", re.IGNORECASE)
_EVENT_COLUMNS = {"start": "onset", "duration": "duration", "kind": "trialtype"}
_EVENTS = Layout("bids_events", _EVENT_COLUMNS, ["start duration kind"], read_plain, ("kind",))


def is_physio(source: Source) -> bool:
    lines = list(filter(None, source.head_lines[:20]))
    return bool(lines) and all(map(_ROW.fullmatch, lines))


def is_physioevents(source: Source) -> bool:
    return bool(re.match(rb"[\d.]+\t[\d.]+\t(fixation|saccade|blink)\b", source.head))


def read_physioevents(export: Export) -> Iterator[pl.DataFrame]:
    samples = export.source.beside(export.source.stem.removesuffix("events") + ".tsv")
    if samples is None or not is_physio(samples):
        raise export.error("BIDS events have no places. Their _physio.tsv.gz must be beside them.")
    export.source = samples
    deque(read_physio(export), maxlen=0)
    yield from ()


def read_physio(export: Export) -> Iterator[pl.DataFrame]:
    source, about = export.source, _sidecar(export.source)
    if not about:
        export.note(
            "It has no header and no JSON sidecar. As in BIDS, it is read as time, x and y."
        )
    if about.get("SampleCoordinateSystem", "gaze-on-screen") != "gaze-on-screen":
        raise export.error(f"its gaze is {about['SampleCoordinateSystem']}, not gaze-on-screen.")
    names = about.get("Columns", FIRST_COLUMNS)
    titles = [f"{name} {_unit(about, name)}" if name in FIRST_COLUMNS else name for name in names]
    if not set(FIRST_COLUMNS) <= set(names):
        raise export.error(f"its sidecar's Columns lack one of {', '.join(FIRST_COLUMNS)}.")
    _with_screen(export)
    if export.options.origin is None:
        export.note("The origin is not stated, and is taken as the top left. If not, set `origin`.")
    places = dict(zip(("time", "x", "y"), map(names.index, FIRST_COLUMNS), strict=True))
    places |= {"pupil": names.index("pupil_size")} if "pupil_size" in names else {}
    subject = re.match(r"sub-([^_]+)", source.name)
    like = Viewing(
        source.stem,
        subject and subject[1],
        screen=export.options.screen,
        declared_hz=about.get("SamplingFrequency"),
    )
    export.options = export.options.model_copy(update={"rows": "samples"})
    events = _events(export, about)
    for rows in read_plain(export, Sheet(source, PLAIN, _header(source, titles), places), like):
        events = events if events is None else _with_sums(events, rows)
        yield rows
    if events is not None:
        mean = (pl.col("x", "y") / pl.col("samples")).fill_nan(None)
        export.add_events(
            events.with_columns(pl.when(pl.col("kind") == "fixation").then(mean), viewing=0)
        )


def _header(source: Source, names: list[str]) -> Header:
    return Header(names, (), text_blocks(source, "\t", len(names), skip_lines=0))


def _unit(about: dict[str, Any], column: str) -> str:
    described = about.get(column)
    return str(described.get("Units", "")) if isinstance(described, dict) else ""


def _sidecar(source: Source, suffix: str | None = None) -> dict[str, Any]:
    """The JSON files that apply by the inheritance principle, the nearest last."""
    *entities, own_suffix = source.stem.split("_")
    folder, found = source.location.rpartition("/")[0], list[str]()
    for _ in range(FOLDERS_TO_ROOT if source.name.startswith("sub-") else 1):
        names = source.files.names_in(folder)
        fitting = (
            name
            for name in names
            if name.rpartition("_")[2] == f"{suffix or own_suffix}.json"
            and set(name.split("_")[:-1]) <= set(entities)
        )
        found[:0] = (f"{folder}/{name}" for name in sorted(fitting, key=len))
        if "dataset_description.json" in names or "/sub-" not in folder:
            break
        folder = folder.rpartition("/")[0]
    about: dict[str, Any] = {}
    for location in found:
        try:
            about |= dict(json.loads(source.files.read_text(location)))
        except (ValueError, TypeError, RecursionError) as error:
            raise InputError(f"{location} is not a JSON object: {error}.") from None
    return about


def is_other_physio(source: Source) -> bool:
    """Whether its sidecar says that it holds something else, such as a pulse."""
    return not set(FIRST_COLUMNS) <= set(_sidecar(source).get("Columns", FIRST_COLUMNS))


def _with_screen(export: Export) -> None:
    """The events' sidecar describes the screen. What the user states comes first."""
    shown = _sidecar(export.source, "events").get("StimulusPresentation", {})
    options, known = export.options, dict[str, Any]()
    with suppress(KeyError, TypeError, ValueError):
        known["screen"] = Screen(*shown["ScreenResolution"])
        metres = *shown["ScreenSize"], shown["ScreenDistance"]
        known["screen"] = Screen(*shown["ScreenResolution"], *(1000 * float(own) for own in metres))
    if isinstance(shown, dict) and (origin := shown.get("ScreenOrigin")) and not options.origin:
        known["origin"] = ORIGINS.get(" ".join(map(str, origin)))
        if not known["origin"]:
            raise export.error(f"its ScreenOrigin is {origin}, which Gazeline cannot read.")
    export.options = options.model_copy(
        update=known | {"screen": options.screen or known.get("screen")}
    )


def _events(export: Export, about_samples: dict[str, Any]) -> pl.DataFrame | None:
    """`_physioevents` has times but no places. Those come from the samples."""
    source = export.source.beside(f"{export.source.stem}events.tsv")
    about = _sidecar(source) if source else {}
    if source is None or about.get("OnsetSource") != "timestamp":
        return None
    header = _header(source, about.get("Columns", []))
    places = _EVENTS.place(header, {})
    unit = units.time_unit_in(f"onset {_unit(about_samples, 'timestamp')}")
    blocks = list(Sheet(source, _EVENTS, header, places).blocks()) if places else []
    if not (blocks and unit):
        return None
    rows = pl.concat(blocks, how="vertical_relaxed")
    rows = rows.filter(pl.col("kind").is_in(["fixation", "saccade", "blink"]))
    start_ms = export.to_ms(rows["start"], unit)
    end_ms = start_ms + in_ms(rows["duration"], "s")
    return rows.with_columns(start_ms=start_ms, end_ms=end_ms, x=0.0, y=0.0, samples=0)


def _with_sums(events: pl.DataFrame, samples: pl.DataFrame) -> pl.DataFrame:
    seen = samples.drop_nulls(["time_ms", "x"]).sort("time_ms")
    first = seen["time_ms"].search_sorted(events["start_ms"], "left")
    after = seen["time_ms"].search_sorted(events["end_ms"], "right")
    totals = {axis: pl.concat([pl.Series([0.0]), seen[axis].cum_sum()]) for axis in "xy"}
    sums = (pl.col(axis) + own.gather(after) - own.gather(first) for axis, own in totals.items())
    return events.with_columns(*sums, pl.col("samples") + after - first)
