"""The regions of a study: those of a file, and each trial's own interest areas."""

from dataclasses import replace

import polars as pl

from gazeline.engine.items import to_frame
from gazeline.gaze.export import Export
from gazeline.gaze.interest_areas import interest_areas, read_ias
from gazeline.gaze.source import Source
from gazeline.inputs.files import Files
from gazeline.pipelines.gaze.items import StimulusRegion
from gazeline.regions.files import Region, RegionFile, read_regions


def study_regions(files: Files, location: str) -> RegionFile:
    if location.lower().endswith(".ias"):
        return RegionFile({"": list(read_ias(Source(files, location)))})
    return read_regions(files, location, only_boxes=False)


def area_rows(export: Export, trials: pl.DataFrame) -> pl.DataFrame:
    """Rows of `viewing` and `area`, on the stimulus and counted from the onset as fixations are."""
    owners, areas = [], []
    for trial in trials.drop_nulls("stimulus").iter_rows(named=True):
        for area in dict.fromkeys(
            interest_areas(export.viewings[trial["viewing"]].messages, export.source)
        ):
            owners.append(trial["viewing"])
            areas.append(StimulusRegion(**vars(_placed(area, trial))))
    rows = to_frame(StimulusRegion, areas, typed=True).to_struct("area").to_frame()
    return rows.with_columns(viewing=pl.Series(owners, dtype=pl.UInt32))


def _placed(area: Region, trial: dict[str, float]) -> Region:
    left, top = trial["to_left"] or 0, trial["to_top"] or 0
    across, down = trial["to_zoom_x"] or 1, trial["to_zoom_y"] or 1
    points = (
        (value - (left, top)[at % 2]) * (across, down)[at % 2]
        for at, value in enumerate(area.points)
    )
    start, end = (own and own - (trial["onset_ms"] or 0) for own in (area.from_ms, area.to_ms))
    return replace(
        area,
        x=(area.x - left) * across,
        y=(area.y - top) * down,
        width=area.width * across,
        height=area.height * down,
        points=tuple(points),
        from_ms=start,
        to_ms=end,
    )
