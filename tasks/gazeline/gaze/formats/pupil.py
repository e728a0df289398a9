"""Pupil Labs: Core's recording and Player's exports, and Cloud's for Invisible and Neon."""

import itertools
import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import msgpack
import polars as pl

from gazeline.gaze.export import Export, Viewing, in_ms, mark_lost
from gazeline.gaze.formats.fixation_list import all_rows
from gazeline.gaze.formats.marked import MarkedEvents
from gazeline.gaze.formats.sheet import Layout, Sheet, headers
from gazeline.gaze.source import Source

MIN_CONFIDENCE = 0.6  # Pupil Player's own default
_UNMAPPED = pl.any_horizontal(pl.col("^mapped$").str.to_lowercase() == "false", pl.lit(False))


def is_core_recording(source: Source) -> bool:
    return source.name == "gaze.pldata"


def read_core_recording(export: Export) -> Iterator[pl.DataFrame]:
    """A stream of pairs in MessagePack: a topic, and a sample that is packed once more."""
    like = Viewing(export.source.location.rsplit("/", 2)[-2], unit="fraction")
    schema = dict.fromkeys(("time", "confidence", "x", "y"), pl.Float64)
    with export.source.open() as file:
        samples = (
            msgpack.unpackb(data, strict_map_key=False) for _, data in msgpack.Unpacker(file)
        )
        values = ((own["timestamp"], own["confidence"], *own["norm_pos"]) for own in samples)
        try:
            for block in itertools.batched(values, 100_000, strict=False):
                yield _core_samples(export, pl.DataFrame(block, schema, orient="row"), like)
        except ValueError, KeyError, TypeError, msgpack.UnpackException:
            raise export.error("it is damaged, or holds no gaze.") from None


def read_core_gaze(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    like = Viewing(export.source.stem, unit="fraction")
    for rows in sheet.blocks():
        yield _core_samples(export, rows, like)
    if export.viewings and (fixations := _sidecar(export, CORE_FIXATIONS, sheet.source.name)):
        export.add_events(_core_fixations(export, fixations).with_columns(viewing=0))


def read_core_fixations(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    like = Viewing(export.source.stem, unit="fraction")
    export.add_events(export.label(_core_fixations(export, sheet), like))
    yield from ()


def read_cloud_gaze(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    like, marked = _cloud_viewing(export, sheet), MarkedEvents(export)
    fixations = _sidecar(export, CLOUD_FIXATIONS, sheet.source.name)
    for block in sheet.blocks():
        lost = [pl.col("^worn$") == 0, pl.col("^blink$").is_not_null(), _UNMAPPED]
        rows = export.label(mark_lost(block, pl.any_horizontal(lost)), like)
        rows = rows.with_columns(time_ms=_cloud_ms(export, rows["time"]))
        for kind in ("blink",) if fixations else ("blink", "fixation"):
            if kind in rows:
                times = dict.fromkeys(("start_ms", "end_ms"), "time_ms")
                marked.add(rows.with_columns(kind=pl.lit(kind), number=kind, **times))
        yield rows
    marked.finish()
    if fixations:
        events = _cloud_fixations(export, fixations)
        if "recording" in events:  # The folder may hold another recording's.
            events = events.filter(
                pl.col("recording").is_in([viewing.recording for viewing in export.viewings])
            )
        export.add_events(export.label(events, like))


def read_cloud_fixations(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    export.add_events(export.label(_cloud_fixations(export, sheet), _cloud_viewing(export, sheet)))
    yield from ()


def _core_samples(export: Export, rows: pl.DataFrame, like: Viewing) -> pl.DataFrame:
    timed = _from_the_top(rows).with_columns(time_ms=export.to_ms(rows["time"], "s"))
    return export.label(mark_lost(timed, pl.col("confidence") < MIN_CONFIDENCE), like)


def _from_the_top(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(y=1 - pl.col("y"))


def _core_fixations(export: Export, sheet: Sheet) -> pl.DataFrame:
    """On a surface, a fixation has a row for each frame of the scene video."""
    rows = _from_the_top(all_rows(export, sheet)).unique("start", keep="first", maintain_order=True)
    start_ms = export.to_ms(rows["start"], "s")
    end_ms = start_ms + in_ms(rows["duration"], "ms")
    return rows.with_columns(kind=pl.lit("fixation"), start_ms=start_ms, end_ms=end_ms)


def _cloud_fixations(export: Export, sheet: Sheet) -> pl.DataFrame:
    rows = mark_lost(all_rows(export, sheet), _UNMAPPED)
    times = {f"{role}_ms": _cloud_ms(export, rows[role]) for role in ("start", "end")}
    return rows.with_columns(kind=pl.lit("fixation"), **times)


def _cloud_ms(export: Export, clock: pl.Series) -> pl.Series:
    if not clock.dtype.is_integer() and clock.n_unique() < len(clock) / 2:
        raise export.error(
            "its timestamps have lost their digits, as in a spreadsheet. Export it anew."
        )
    return export.to_ms(clock, "ns")


def _cloud_viewing(export: Export, sheet: Sheet) -> Viewing:
    """Mapped gaze is on a surface or a reference image, which the camera's scale does not fit."""
    like = Viewing(export.source.stem)
    if "mapped" in sheet.places:
        return replace(like, unit="fraction" if "normalized" in sheet.title("x") else "px")
    with suppress(ValueError, LookupError, TypeError):
        if camera := export.source.beside("scene_camera.json"):
            focal_px = json.loads(camera.head)["camera_matrix"][0][0]
            like = replace(like, px_per_deg=focal_px * 0.017455)  # tan 1 degree
        if info := export.source.beside("info.json"):
            like = replace(like, participant=json.loads(info.head)["wearer_name"])
    return like


def _sidecar(export: Export, layout: Layout, name: str) -> Sheet | None:
    """Only a file that still has its own name is sure to belong with the one beside it."""
    if name.removesuffix(".gz") in ("gaze.csv", "gaze_positions.csv"):
        source = export.source.beside("fixations.csv")
        for header in headers(source) if source else ():
            if source and (places := layout.place(header, {})):
                sheet = Sheet(source, layout, header, places)
                return sheet if next(sheet.blocks(), None) is not None else None
    return None


_CORE_POINT = {axis: f"normpos{axis} {axis}norm" for axis in "xy"}
_CORE_GAZE = {"time": "gazetimestamp timestamp", "confidence": "confidence", **_CORE_POINT}
_CORE_GAZE |= {"own": "worldindex index"}
CORE_GAZE = Layout("pupil_core", _CORE_GAZE, ["time confidence x y own"], read_core_gaze)
CORE_FIXATIONS = Layout(
    "pupil_core_fixations",
    {"start": "starttimestamp", "duration": "duration", **_CORE_POINT},
    ["start duration x y"],
    read_core_fixations,
)
CLOUD_GAZE = Layout(
    "pupil_cloud",
    {
        "recording": "recordingid",
        "time": "timestampns",
        **{
            axis: f"gaze(positioninreferenceimage)?{axis}px gazepositiononsurface{axis}normalized"
            for axis in "xy"
        },
        "mapped": "gazedetected(onsurface|inreferenceimage)",
        "worn": "worn",
        "fixation": "fixationid",
        "blink": "blinkid",
    },
    ["time x y recording", "time x y worn"],
    read_cloud_gaze,
    texts=("mapped",),
)
CLOUD_FIXATIONS = Layout(
    "pupil_cloud_fixations",
    {
        "recording": "recordingid",
        **{role: f"{role}timestampns" for role in ("start", "end")},
        **{axis: f"fixation{axis}(px|normalized)" for axis in "xy"},
        "mapped": "fixationdetected(onsurface|inreferenceimage)",
    },
    ["start end x y"],
    read_cloud_fixations,
    texts=("mapped",),
)
