"""EyeLink recordings as edf2asc writes them.

Lines that start with a digit are samples, and are parsed in bulk. The few others are read one by
one, and say which viewing the samples between them belong to.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from gazeline.gaze.export import EVENT_SCHEMA, Export, Shown, Unit, Viewing, merge_eyes
from gazeline.gaze.screen import Screen
from gazeline.gaze.source import Source
from gazeline.inputs.images import IMAGE_SUFFIXES

_SIGNS = re.compile(rb"^(\*\* CONVERTED FROM|MSG\s+\d|START\s+\d|EFIX [LR]\s)", re.MULTILINE)
_COLUMNS = ("time_ms", "left_x", "left_y", "pupil", "right_x", "right_y")
_UNITS: dict[str, Unit] = {"GAZE": "px", "HREF": "href", "PUPIL": "unknown"}
_EVENTS = {"EFIX": "fixation", "ESACC": "saccade", "EBLINK": "blink"}
_EYES = {"L": "left", "R": "right"}
_IMAGE = re.compile(r"!V IMGLOAD (FILL|CENTER|TOP_LEFT)\s+(.+?)((?:\s+-?[\d.]+){0,4})\s*$")
_FIRST_LETTERS = np.frombuffer(b"EMS", np.uint8)


def is_asc(source: Source) -> bool:
    return bool(_SIGNS.search(source.head))


def read_asc(export: Export) -> Iterator[pl.DataFrame]:
    state = _State(export)
    for block in export.source.blocks():
        text = np.frombuffer(block, np.uint8)
        starts = np.r_[0, np.flatnonzero(text == ord("\n")) + 1]
        others = np.flatnonzero(text[starts[:-1]] - ord("0") > 9)
        pieces, spans, done = [], [], 0
        matters = np.isin(text[starts[others]], _FIRST_LETTERS)
        edges = zip(
            others.tolist(), starts[others].tolist(), starts[others + 1].tolist(), strict=True
        )
        since = 0
        for (line, start, end), read in zip(
            [*edges, (len(starts) - 1, len(block), len(block))],
            [*matters.tolist(), False],
            strict=True,
        ):
            if line > done:
                pieces.append(block[since:start])
                spans.append((state.current(), state.binocular, line - done))
            if read:
                with suppress(ValueError, IndexError):  # A line that was cut off says nothing.
                    state.read(block[start:end].decode(errors="replace"))
            done, since = line + 1, end
        export.add_events(pl.DataFrame(state.events, EVENT_SCHEMA, orient="row"))
        state.events.clear()
        if pieces:
            yield _samples(pieces, np.array(spans))


def _samples(pieces: list[bytes], spans: Any) -> pl.DataFrame:
    lines = b"".join(["\t".join(_COLUMNS).encode() + b"\n", *pieces])
    if b"\t" not in pieces[0][:40]:
        lines = re.sub(rb" +", b"\t", lines)
    viewing, binocular, counts = spans.T
    wanted = [*_COLUMNS[:3], *_COLUMNS[4:]] if binocular.any() else list(_COLUMNS[:3])
    rows = pl.read_csv(
        lines,
        separator="\t",
        quote_char=None,
        columns=wanted,
        schema_overrides=dict.fromkeys(wanted, pl.Float64),
        infer_schema=False,
        ignore_errors=True,  # A lost value is a full stop.
        truncate_ragged_lines=True,
        encoding="utf8-lossy",
    ).with_columns(viewing=viewing.astype(np.uint32).repeat(counts))
    if binocular.any():  # With one eye, these columns hold something else.
        both = pl.lit(pl.Series(binocular.astype(bool).repeat(counts)))
        rows = rows.with_columns(pl.when(both).then(pl.col("right_x", "right_y")))
    return merge_eyes(rows)


class _State:
    def __init__(self, export: Export) -> None:
        self.binocular = False
        self.events: list[tuple[Any, ...]] = []
        self._export = export
        self._next = Viewing(export.source.stem)
        """What the messages so far say of the next viewing."""
        self._open: int | None = None
        self._trial: list[Viewing] = []
        self._block: list[Viewing] = []

    def current(self) -> int:
        if self._open is None:
            self._open = self._export.add_viewing(replace(self._next))
            for group in (self._trial, self._block):
                group.append(self._export.viewings[-1])
        return self._open

    def read(self, line: str) -> None:
        word, *rest = line.split()
        if word in _EVENTS:
            self._event(_EVENTS[word], rest)
        elif word == "MSG":
            self._message(float(rest[0]), line.split(None, 2)[2].strip())
        elif word == "START":
            self._open, self._block = None, []
            self.binocular = "LEFT" in rest and "RIGHT" in rest
        elif word == "SAMPLES":
            self.binocular = "LEFT" in rest and "RIGHT" in rest
            self._next.unit = _UNITS.get(rest[0], "unknown")
            self._next.declared_hz = float(rest[rest.index("RATE") + 1])
        elif word == "EVENTS":
            self._next.event_unit = _UNITS.get(rest[0], "unknown")
        elif word == "END" and (resolution := float(rest[rest.index("RES") + 1])) > 0:
            for viewing in (*self._block, self._next):
                viewing.px_per_deg = resolution

    def _event(self, kind: str, fields: list[str]) -> None:
        """An event's last line says all about it, so one that has no first line is whole too."""
        count = {"fixation": 2, "saccade": 4, "blink": 0}[kind]
        places = [None if field == "." else float(field) for field in fields[4 : 4 + count]]
        times = float(fields[1]), float(fields[2])
        padding = [None] * (6 - len(places))
        self.events.append((self.current(), kind, _EYES.get(fields[0]), *times, *places, *padding))

    def _message(self, time_ms: float, text: str) -> None:
        if offset := re.match(r"(-?\d+)\s+(.*)", text):
            time_ms, text = time_ms - int(offset[1]), offset[2]
        if text.startswith(("GAZE_COORDS", "DISPLAY_COORDS")):
            left, top, right, bottom = map(float, text.replace("=", " ").split()[1:5])
            if left or top:
                self._export.note(
                    f"The display starts at {left:g}, {top:g}; gaze is left as it is."
                )
            # The last pixel is usually given, but some programs give the size.
            self._next.screen = Screen(*(side + side % 2 for side in (right - left, bottom - top)))
        elif text.startswith("TRIALID"):
            self._next = replace(
                self._next, trial=text[7:].strip() or None, stimulus=None, shown=None, onset_ms=None
            )
            self._name_trial()
        elif image := _IMAGE.match(text):
            numbers = [float(part) for part in image[3].split()]
            self._show(image[2], self._shown(image[1], numbers), time_ms)
        elif text.startswith("!V TRIAL_VAR ") and text.lower().endswith(IMAGE_SUFFIXES):
            for viewing in (*self._trial, self._next):
                viewing.stimulus = viewing.stimulus or text.split(None, 3)[3]

    def _name_trial(self) -> None:
        """A block's first TRIALID may come after its START. Another starts a new trial."""
        unnamed = [viewing for viewing in self._block if viewing.trial is None]
        for viewing in unnamed:
            viewing.trial = self._next.trial
        self._trial = unnamed
        self._open = self._open if unnamed else None

    def _show(self, path: str, shown: Shown | None, time_ms: float) -> None:
        self._next = replace(self._next, stimulus=path, shown=shown, onset_ms=time_ms)
        latest = self._trial[-1] if self._trial else None
        if latest and latest.stimulus is None:
            latest.stimulus, latest.shown, latest.onset_ms = path, shown, time_ms
        else:
            self._open = None

    def _shown(self, how: str, numbers: list[float]) -> Shown | None:
        screen = self._next.screen
        if how == "TOP_LEFT":
            return Shown(*numbers)  # type: ignore[arg-type]
        if how == "CENTER" and numbers:
            return Shown(*numbers, centred=True)  # type: ignore[arg-type, misc]
        if screen and how == "CENTER":
            return Shown(screen.width_px / 2, screen.height_px / 2, centred=True)
        return Shown(0, 0, screen.width_px, screen.height_px) if screen else None
