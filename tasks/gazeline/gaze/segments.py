"""Samples as segments whose times only go forward, and which are short enough to hold."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazeline.gaze.export import Export

Floats = NDArray[np.float64]

LONGEST_SEGMENT = 500_000
RESTART_EVIDENCE = 10  # samples on each side of a step back


@dataclass(frozen=True)
class Segment:
    viewing: int
    restarts: int
    """How often the clock has started again in this viewing."""
    rows: pl.DataFrame
    repeated: int = 0
    backward: int = 0

    @cached_property
    def time_ms(self) -> Floats:
        return self.rows["time_ms"].to_numpy()

    @cached_property
    def points(self) -> Floats:
        """Shape (2, n), NaN where gaze was lost."""
        return np.stack([self.rows[axis].to_numpy() for axis in "xy"])


def split_segments(blocks: Iterable[pl.DataFrame]) -> Iterator[Segment]:
    """Blocks have `viewing`, `time_ms`, `x` and `y`. A viewing that skips a block has ended."""
    held: dict[int, list[pl.DataFrame]] = defaultdict(list)
    restarts: dict[int, int] = defaultdict(int)

    def release(viewing: int, everything: bool) -> Iterator[Segment]:
        rows = pl.concat(held.pop(viewing))
        while len(rows) > (0 if everything else LONGEST_SEGMENT):
            cut = _cut(rows)
            for number, segment in enumerate(_tidied(rows[:cut])):
                restarts[viewing] += number > 0
                yield Segment(viewing, restarts[viewing], *segment)
            rows = rows[cut:]
        if len(rows):
            held[viewing].append(rows)

    for block in blocks:
        ordered = (
            block if block["viewing"].is_sorted() else block.sort("viewing", maintain_order=True)
        )
        present, start = set(), 0
        for count, viewing in ordered["viewing"].rle().struct.unnest().rows():
            held[viewing].append(ordered[start : start + count])
            present.add(viewing)
            start += count
        for viewing in list(held):
            yield from release(viewing, everything=viewing not in present)
    for viewing in list(held):
        yield from release(viewing, everything=True)


def follow_restarts(found: Iterable[Segment], export: Export) -> Iterator[Segment]:
    """Where the clock starts again, a new viewing starts."""
    numbers: dict[tuple[int, int], int] = {}
    for segment in found:
        key = segment.viewing, segment.restarts
        if segment.restarts and key not in numbers:
            export.note(
                "The clock starts again within a trial. What follows is a trial of its own."
            )
            numbers[key] = export.add_viewing(replace(export.viewings[key[0]], onset_ms=None))
        yield replace(segment, viewing=numbers.get(key, segment.viewing))


def _cut(rows: pl.DataFrame) -> int:
    """A long viewing is cut in the middle of its largest saccade near the limit."""
    if len(rows) <= LONGEST_SEGMENT:
        return len(rows)
    start = LONGEST_SEGMENT * 9 // 10
    jump = (pl.col("x").diff().abs() + pl.col("y").diff().abs()) * (pl.col("time_ms").diff() > 0)
    return start + int(rows[start:LONGEST_SEGMENT].select(jump.arg_max()).item() or 0)


def _tidied(rows: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, int, int]]:
    time_ms = rows["time_ms"].to_numpy()
    if (time_ms[1:] > time_ms[:-1]).all():
        yield rows, 0, 0
        return
    edges = [0, *_restarts(time_ms), len(rows)]
    for start, end in itertools.pairwise(edges):
        piece = rows[start:end]
        if backward := int((np.diff(time_ms[start:end]) < 0).sum()):
            piece = piece.sort("time_ms", maintain_order=True)
        times = piece["time_ms"].to_numpy()
        repeated = int((times[1:] == times[:-1]).sum())
        yield piece.with_columns(time_ms=_spread(times)) if repeated else piece, repeated, backward


def _restarts(time_ms: Floats) -> list[int]:
    """A step back that the clock goes on from. Any other is samples out of order."""
    back = np.flatnonzero(time_ms[1:] < time_ms[:-1]) + 1
    if len(back) > len(time_ms) / 4:
        return []
    back = back[(back >= RESTART_EVIDENCE) & (back <= len(time_ms) - RESTART_EVIDENCE)]
    if not len(back):
        return []
    around = sliding_window_view(time_ms, RESTART_EVIDENCE)
    return back[around[back - RESTART_EVIDENCE].min(axis=1) > around[back].max(axis=1)].tolist()  # type: ignore[no-any-return]


def _spread(time_ms: Floats) -> Floats:
    """Samples that share a timestamp are spaced evenly up to the next."""
    firsts = np.flatnonzero(np.r_[True, time_ms[1:] > time_ms[:-1]])
    counts, steps = np.diff(np.r_[firsts, len(time_ms)]), np.diff(time_ms[firsts])
    if not len(steps):
        return time_ms
    usual = np.median(steps)
    room = np.minimum(np.r_[steps, usual], usual * counts / np.median(counts))
    within = np.arange(len(time_ms)) - firsts.repeat(counts)
    return np.asarray(time_ms + within * (room / counts).repeat(counts))
