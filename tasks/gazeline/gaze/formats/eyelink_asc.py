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

_SIGNS = re.compile(rb"^(\*\* CONVERTED FROM|MSG\s+[\d.]+\s|START\s+\d|EFIX [LR]\s)", re.MULTILINE)
_COLUMNS = ("time_ms", "left_x", "left_y", "left_pupil", "right_x", "right_y", "right_pupil")
# With `edf2asc -s` there are only samples. Each ends in three flags, or with both eyes in five.
_BARE_SAMPLE = re.compile(rb"[\d.]+(\t *-?[\d.]+){3,}\t *([.ICR]{3}|[.ICR]{5})[\t\r\n ]")
_STARTS = re.compile(r"(?:TRIALID|start_trial\b)(.*)")  # The second is OpenSesame's and PyGaze's.
_VARIABLE = re.compile(r"(?:!V TRIAL_VAR|var)\s+(\S+)\s*(.*)")
_ENDS = ("TRIAL_RESULT", "stop_trial")
_CLEARS = ("!V CLEAR", "blank_screen", "BLANK_SCREEN")
LOGGED_LATE_MS = 100
"""A picture that is named this close to the end of its recording was on the screen all along."""
_UNITS: dict[str, Unit] = {"GAZE": "px", "HREF": "href", "PUPIL": "unknown"}
_EVENTS = {"EFIX": "fixation", "ESACC": "saccade", "EBLINK": "blink"}
_EYES = {"L": "left", "R": "right"}
_IMAGE = re.compile(r"!V IMGLOAD (FILL|CENTER|TOP_LEFT)\s+(.+?)((?:\s+-?[\d.]+){0,4})\s*$")
_NOTHING_SHOWN: dict[str, Any] = dict.fromkeys(("stimulus", "shown", "onset_ms"))
_FIRST_LETTERS = np.frombuffer(b"EMS", np.uint8)


def is_asc(source: Source) -> bool:
    return bool(_SIGNS.search(source.head) or _BARE_SAMPLE.match(source.head))


def read_asc(export: Export) -> Iterator[pl.DataFrame]:
    state = Trials(export)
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
    wanted = list(_COLUMNS if binocular.any() else _COLUMNS[:4])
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
        rows = rows.with_columns(pl.when(both).then(pl.col(_COLUMNS[4:])))
    return merge_eyes(rows)


class Trials:
    """Follows the lines that are no samples, and says which viewing the next sample is in."""

    def __init__(self, export: Export) -> None:
        bare = _BARE_SAMPLE.match(export.source.head)
        self.binocular = bool(bare and len(bare[2]) == 5)
        self.events: list[tuple[Any, ...]] = []
        self._export = export
        self._next = Viewing(export.source.stem)
        """What the messages so far say of the next viewing."""
        self._open: int | None = None
        self._trial: list[Viewing] = []
        self._block: list[Viewing] = []
        self._is_pause = False
        """The trial has ended, or its picture was cleared."""
        self._ended_ms: float | None = None

    def current(self) -> int:
        if self._open is None:
            self._open = self._export.add_viewing(replace(self._next))
            self._block.append(self._export.viewings[-1])
            if not self._is_pause:
                self._trial.append(self._block[-1])
        return self._open

    def read(self, line: str) -> None:
        with suppress(ValueError, IndexError):  # A line that was cut off says nothing.
            self._read(line)

    def _read(self, line: str) -> None:
        word, *rest = line.split()
        if word in _EVENTS:
            self._event(_EVENTS[word], rest)
        elif word == "MSG":
            self._message(float(rest[0]), line.split(None, 2)[2].strip())
        elif word == "START":
            self._open, self._block, self._ended_ms = None, [], None
            if self._next.trial is None and self._export.viewings:  # Each block is then a trial.
                self._next = replace(self._next, variables={}, messages=[])
                self._is_pause, self._trial = False, []
            self.binocular = "LEFT" in rest and "RIGHT" in rest
        elif word == "SAMPLES":
            self.binocular = "LEFT" in rest and "RIGHT" in rest
            self._next.unit = _UNITS.get(rest[0], "unknown")
            self._next.declared_hz = float(rest[rest.index("RATE") + 1])
        elif word == "EVENTS":
            self._next.event_unit = _UNITS.get(rest[0], "unknown")
        elif word == "END":
            self._ended_ms = float(rest[0])
            self._forget_late_onset(self._ended_ms)
            if (resolution := float(rest[rest.index("RES") + 1])) > 0:
                for viewing in (*self._block, self._next):
                    viewing.px_per_deg = resolution

    def _forget_late_onset(self, end_ms: float) -> None:
        for viewing in self._trial[-1:]:
            if viewing.onset_ms is not None and viewing.onset_ms > end_ms - LOGGED_LATE_MS:
                viewing.onset_ms = self._next.onset_ms = None
                self._export.note(
                    "A picture is named only as its trial ends. It counts from the start."
                )

    def _event(self, kind: str, fields: list[str]) -> None:
        """An event's last line says all about it, so one that has no first line is whole too."""
        count = {"fixation": 2, "saccade": 4, "blink": 0}[kind]
        places = [None if field == "." else float(field) for field in fields[4 : 4 + count]]
        times = float(fields[1]), float(fields[2])
        padding = [None] * (8 - len(places))
        self.events.append((self.current(), kind, _EYES.get(fields[0]), *times, *places, *padding))

    def _message(self, time_ms: float, text: str) -> None:
        if offset := re.match(r"(-?\d+)\s+(.*)", text):
            time_ms, text = time_ms - int(offset[1]), offset[2]
        self._obey(time_ms, text)
        if variable := _VARIABLE.match(text):
            self._next.variables[variable[1]] = variable[2]
        else:
            self._next.messages.append((time_ms, text))

    def _obey(self, time_ms: float, text: str) -> None:
        if text.startswith(("GAZE_COORDS", "DISPLAY_COORDS")):
            left, top, right, bottom = map(float, text.replace("=", " ").split()[1:5])
            if left or top:
                self._export.note(
                    f"The display starts at {left:g}, {top:g}; gaze is left as it is."
                )
            # The last pixel is usually given, but some programs give the size.
            self._next.screen = Screen(*(side + side % 2 for side in (right - left, bottom - top)))
        elif start := _STARTS.match(text):
            self._next = replace(self._next, trial=start[1].strip() or None, **_NOTHING_SHOWN)
            self._next.variables, self._next.messages = {}, []
            self._name_trial()
        elif text.startswith(_ENDS):
            self._forget_late_onset(time_ms)
            self._pause(trial=None)
        elif text.startswith(_CLEARS) and self._next.shown and self._ended_ms is None:
            self._pause(self._next.trial)
        elif image := _IMAGE.match(text):
            numbers = [float(part) for part in image[3].split()]
            self._show(image[2], self._shown(image[1], numbers), time_ms)
            if self._ended_ms is not None:
                self._forget_late_onset(self._ended_ms)
        elif text.startswith("!V TRIAL_VAR ") and text.lower().endswith(IMAGE_SUFFIXES):
            for viewing in self._trial if self._is_pause else (*self._trial, self._next):
                viewing.stimulus = viewing.stimulus or text.split(None, 3)[3]

    def _pause(self, trial: str | None) -> None:
        self._next = replace(self._next, trial=trial, **_NOTHING_SHOWN)
        self._open, self._is_pause = None, True

    def _name_trial(self) -> None:
        """A block's first TRIALID may come after its START. Another starts a new trial."""
        is_first = not self._is_pause and all(viewing.trial is None for viewing in self._block)
        unnamed = list(self._block) if is_first and self._ended_ms is None else []
        self._is_pause = False
        for viewing in unnamed:
            viewing.trial = self._next.trial
            self._next.variables, self._next.messages = viewing.variables, viewing.messages
        self._trial = unnamed
        self._open = self._open if unnamed else None

    def _show(self, path: str, shown: Shown | None, time_ms: float) -> None:
        self._next = replace(self._next, stimulus=path, shown=shown, onset_ms=time_ms)
        latest = self._trial[-1] if self._trial and not self._is_pause else None
        self._is_pause = False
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
