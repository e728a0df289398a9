"""SMI: the IDF Converter's samples, and BeGaze's events. Times are in microseconds."""

import re
from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from gazeline.gaze.export import EVENT_SCHEMA, Export, Viewing, in_ms, merge_eyes
from gazeline.gaze.formats.sheet import Layout, Sheet, fact_in, numbers_in, plain_name
from gazeline.gaze.screen import Screen
from gazeline.gaze.source import Source
from gazeline.inputs.headers import split_cells

# Experiment Center sends a stimulus's file name as it appears.
_STIMULUS = r"(?i)^# Message: (.+\.(?:png|jpe?g|bmp|gif|tiff?|webp|avi|wmv|mp4|pdf|html?))\s*$"
_PLACES = {
    "x": "locationx startlocx",
    "y": "locationy startlocy",
    "end_x": "endlocx",
    "end_y": "endlocy",
}


def read_samples(export: Export, sheet: Sheet) -> Iterator[pl.DataFrame]:
    size = numbers_in(sheet.fact("Calibration Area"))
    geometry = numbers_in(
        f"{sheet.fact('Stimulus Dimension [mm]')} {sheet.fact('Head Distance [mm]')}"
    )
    geometry = geometry if len(geometry) == 3 and all(geometry) else []
    like = Viewing(
        export.source.stem,
        sheet.fact("Subject"),
        screen=Screen(*size, *geometry) if len(size) == 2 and all(size) else None,
        declared_hz=next(iter(numbers_in(sheet.fact("Sample Rate"))), None),
    )
    showing = None
    # A message stands in the fourth column, whatever that holds for samples.
    for block in replace(sheet, places={**sheet.places, "message": 3}).blocks():
        named = pl.col("message").str.extract(_STIMULUS).forward_fill()
        rows = block.with_columns(stimulus=named.fill_null(pl.lit(showing, pl.String)))
        showing, rows = rows["stimulus"][-1], rows.filter(pl.col("type") == "SMP")
        yield export.label(merge_eyes(rows).with_columns(time_ms=in_ms(rows["time"], "us")), like)


def is_event_file(source: Source) -> bool:
    return b"Table Header for Fixations" in source.head


def read_events(export: Export) -> Iterator[pl.DataFrame]:
    lines = export.source.head_lines
    titles = {
        found[1].lower(): below
        for line, below in zip(lines, [*lines[1:], ""], strict=True)
        if (found := re.match(r"Table Header for (Fixation|Saccade|Blink)s", line))
    }
    separator = max(",;\t", key=titles.get("fixation", "").count)
    names = {
        kind: list(map(plain_name, split_cells(title, separator))) for kind, title in titles.items()
    }
    like = Viewing(
        export.source.stem,
        fact_in(lines[:20], "Subject"),
        stimulus=fact_in(lines[:20], "Stimulus"),
        declared_hz=next(iter(numbers_in(fact_in(lines[:20], "Sample Rate"))), None),
    )
    showing = None
    for block in export.source.blocks():
        events = []
        for line in block.decode(errors="replace").splitlines():
            cells = split_cells(line, separator)
            if line.startswith("UserEvent") and (named := re.match(_STIMULUS, cells[-1])):
                showing = named[1]
            elif start := re.match(r"(Fixation|Saccade|Blink) ([LRB])\b", line):
                kind, eye = start[1].lower(), {"L": "left", "R": "right"}.get(start[2])
                row = dict(zip(names.get(kind, ()), cells, strict=False))
                values = {
                    role: _first_number(row, *names.split()) for role, names in _PLACES.items()
                }
                times = {
                    f"{role}_ms": _first_number(row, role, per=1000) for role in ("start", "end")
                }
                labels = {"trial": row.get("trial"), "stimulus": showing}
                events.append({"kind": kind, "eye": eye, **labels, **values, **times})
        schema = pl.Schema({**EVENT_SCHEMA, "trial": pl.String(), "stimulus": pl.String()})
        export.add_events(export.label(pl.DataFrame(events, schema).drop_nulls("end_ms"), like))
    yield from ()


def _first_number(row: dict[str, str], *names: str, per: float = 1) -> float | None:
    texts = (row.get(name, "").replace(",", ".") for name in names)
    return next((float(text) / per for text in texts if re.fullmatch(r"-?\d+(\.\d*)?", text)), None)


SAMPLES = Layout(
    "smi",
    {
        "time": "time",
        "type": "type",
        "trial": "trial",
        **{
            f"{eye}_pupil": f"{eye[0]}(mapped|pupil)diametermm {eye[0]}diaxpx"
            for eye in ("left", "right")
        },
        **{f"left_{axis}": f"lpor{axis}px bpor{axis}px" for axis in "xy"},
        **{f"right_{axis}": f"rpor{axis}px" for axis in "xy"},
    },
    ["time type left_x left_y", "time type right_x right_y"],
    read_samples,
    texts=("type", "message"),
)
