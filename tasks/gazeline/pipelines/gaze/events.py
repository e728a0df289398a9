"""One export's events and quality, without ever holding its samples."""

import numpy as np
import polars as pl

from gazeline.engine.processor import StageTimer
from gazeline.errors import InputError
from gazeline.gaze.detection import event_rows, find_fixations
from gazeline.gaze.detection.signal import Signal
from gazeline.gaze.export import CORNER, EVENT_SCHEMA, Export
from gazeline.gaze.formats import read_export
from gazeline.gaze.quality import tally, totals
from gazeline.gaze.scale import Scale
from gazeline.gaze.segments import Segment, follow_restarts, split_segments
from gazeline.pipelines.gaze.settings import GazeSettings


def read_events(
    export: Export, settings: GazeSettings, timer: StageTimer
) -> tuple[pl.DataFrame, pl.DataFrame, bool]:
    """The events, the tally of each viewing with samples, and whether the vendor found them."""
    found, tallies = [EVENT_SCHEMA.to_frame()], []
    for segment in timer.timed(
        "read", follow_restarts(split_segments(read_export(export)), export)
    ):
        with timer.stage("detect"):
            viewing = export.viewings[segment.viewing]
            scale = Scale.of(viewing.unit, settings.screen or viewing.screen, viewing.px_per_deg)
            signal = Signal.of(segment.time_ms, scale.apply(segment.points), scale.per_deg)
            fixations = find_fixations(signal, settings)
            tallies.append(tally(segment, signal, fixations, scale))
            if settings.detector != "vendor":
                found.append(_with_place(scale.undo(event_rows(signal, fixations)), segment))
    if tallies and settings.detector != "vendor":
        return pl.concat(found, how="diagonal"), totals(tallies), False
    vendors = _of_one_eye(export.events())
    if tallies and vendors.is_empty():
        raise InputError(
            f"{export.source.location} has no fixations of the vendor's. Use another detector."
        )
    return vendors, totals(tallies), True


def _with_place(events: pl.DataFrame, segment: Segment) -> pl.DataFrame:
    """Add the viewing, the mean pupil, and where the stimulus was in the middle of each event."""
    if corner := [name for name in CORNER if name in segment.rows]:
        middle_ms = (events["start_ms"] + events["end_ms"]).to_numpy() / 2
        at = np.minimum(segment.time_ms.searchsorted(middle_ms), len(segment.rows) - 1)
        events = events.hstack(segment.rows.select(corner)[at])
    if segment.rows["pupil"].count():
        sizes = segment.rows["pupil"].to_numpy()
        first, after = (
            segment.time_ms.searchsorted(events[name]) for name in ("start_ms", "end_ms")
        )
        sums, counts = (np.r_[0, np.nancumsum(own)] for own in (sizes, ~np.isnan(sizes)))
        mean = pl.Series(sums[after] - sums[first]) / pl.Series(counts[after] - counts[first])
        events = events.with_columns(pupil=mean.fill_nan(None))
    return events.with_columns(viewing=pl.lit(segment.viewing, pl.UInt32))


def _of_one_eye(events: pl.DataFrame) -> pl.DataFrame:
    """Where each eye has its own events, those of the eye that fixates longer are taken."""
    if events["eye"].n_unique() < 2:
        return events
    fixating_ms = ((pl.col("end_ms") - pl.col("start_ms")) * (pl.col("kind") == "fixation")).sum()
    best = (
        events.group_by("viewing", "eye")
        .agg(time=fixating_ms)
        .sort("time", "eye", descending=[True, False])
        .unique("viewing", keep="first")
    )
    return events.join(
        best, ["viewing", "eye"], how="semi", nulls_equal=True, maintain_order="left"
    )
