"""The looks at the regions of one stimulus, and how many of people's choices rank high."""

from typing import Any

import polars as pl
from polars import col

from gazeline.elements.ranking import attention_scores
from gazeline.engine.items import to_frame
from gazeline.metrics.scores import Values, as_density
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.hits import hits_on, outline_of
from gazeline.pipelines.gaze.items import StimulusItem, StimulusRegion
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import (
    FIXATION_REGIONS,
    REGION_BINS,
    REGION_GAZE,
    REGION_PREDICTIONS,
    REGION_TRANSITIONS,
    REGION_TRIALS,
)
from gazeline.pipelines.gaze.time_bins import looks_by_bin
from gazeline.regions.boxes import BOX, boxes_of, rank_boxes, score_boxes
from gazeline.regions.hotspots import hotspots
from gazeline.regions.looks import assign, looks_by_trial, transitions
from gazeline.regions.seen import seen_probability
from gazeline.regions.shapes import share_in
from gazeline.saliency.maps import Map
from gazeline.store.parts import Rows

CHOICES = "_choices"
"""For Inagaki's Table 1: a row for each region that a viewer chose, with our rank for it."""
CHOSEN = 3


def region_rows(
    item: StimulusItem,
    looks: pl.DataFrame,
    seen: pl.DataFrame,
    marks: pl.DataFrame,
    areas: pl.DataFrame,
    maps: dict[str, Values],
    settings: GazeSettings,
) -> Rows:
    """A trial's own `areas` come before the stimulus's regions."""
    outlines = to_frame(StimulusRegion, item.regions, typed=True)
    if "area" in areas and len(areas):
        outlines = areas.select(*TRIAL_KEY, col("area").struct.unnest())
    outlines = outlines.rename({"name": "region"})
    regions = _one_each(outlines) if len(outlines) else None
    if regions is not None and not regions["is_ranked"].has_nulls():
        rankings = {
            f"pages run {settings.pages_run}": regions.cast({"rank": pl.Int32}).filter("is_ranked")
        }
    else:
        rankings = {name: _ranked(regions, saliency) for name, saliency in maps.items()}
    choices = [
        _marked(marks, own).with_columns(model=pl.lit(name)) for name, own in rankings.items()
    ]
    if regions is None:
        return {CHOICES: pl.concat(choices)} if choices else {}

    hits = hits_on(seen, outlines)
    by_trial = _with_zeros(looks_by_trial(hits, TRIAL_KEY), looks, outlines)
    totals = _totals(by_trial, regions, len(seen))
    predicted = [
        regions.select("region", model=pl.lit(name))
        .with_columns(predicted_share=_predicted_shares(as_density(saliency), regions))
        .with_columns(seen_probability=seen_probability(col("predicted_share")))
        for name, saliency in maps.items()
    ]
    if predicted:
        ranks = next(iter(rankings.values())).select("region", predicted_rank="rank")
        totals = totals.with_columns(predicted[0]["predicted_share", "seen_probability"]).join(
            ranks, "region", "left", maintain_order="left"
        )
    choices += [
        _most_looked_at(own, hits).with_columns(model=pl.lit(name))
        for name, own in rankings.items()
    ]
    tables = {FIXATION_REGIONS: hits, REGION_TRIALS: by_trial, REGION_GAZE: totals}
    tables[REGION_TRANSITIONS] = transitions(hits, TRIAL_KEY)
    if predicted:
        tables[REGION_PREDICTIONS] = pl.concat(predicted)
    if settings.bin_ms:
        tables[REGION_BINS] = looks_by_bin(
            hits, looks, by_trial, settings.bin_ms, 1000 * settings.from_s
        )
    rows = {table.name: table.select(own) for table, own in tables.items()}
    return rows | ({CHOICES: pl.concat(choices)} if choices else {})


def _one_each(outlines: pl.DataFrame) -> pl.DataFrame:
    """A region that moves, or differs between trials, gets the box around all its places."""
    return outlines.group_by("region", maintain_order=True).agg(
        col("x", "y").min(),
        col("tag", "shape", "points", "rank", "is_ranked", "text").first(),
        width=(col("x") + col("width")).max() - col("x").min(),
        height=(col("y") + col("height")).max() - col("y").min(),
        is_still=(pl.struct(BOX).n_unique() == 1)
        & (col("from_ms").count() + col("to_ms").count() == 0),
    )


def _predicted_shares(density: Map, regions: pl.DataFrame) -> pl.Series:
    """A still picture's map says nothing of a region that comes and goes."""
    shares = score_boxes(density, boxes_of(regions)).total
    for at in (regions["shape"] != "box").arg_true():
        shares[at] = share_in(outline_of(regions.row(at, named=True)), density)
    return pl.Series(shares.clip(0, 1)).set(~regions["is_still"], None)


def _ranked(regions: pl.DataFrame | None, saliency: Values) -> pl.DataFrame:
    """As `pages` ranks the boxes on a picture, or its hotspots if it has none."""
    density = as_density(saliency)
    if regions is None:
        regions = pl.DataFrame(hotspots(density), BOX, orient="row").with_row_index("region")
    scores, area = attention_scores(density, boxes_of(regions))
    return regions.with_columns(rank_boxes(scores, area > 0))


def _hits(points: pl.DataFrame, regions: pl.DataFrame) -> pl.DataFrame:
    pairs = assign(points.select("x", "y").to_numpy(), boxes_of(regions))
    boxes = regions.select("region", col("^rank$"), area=col("width") * col("height"))
    return points[pairs["point"]].hstack(boxes[pairs["box"]]).with_columns(pairs["point"])


def _with_zeros(by_trial: pl.DataFrame, looks: pl.DataFrame, regions: pl.DataFrame) -> pl.DataFrame:
    trials = looks.group_by(TRIAL_KEY, maintain_order=True).agg(
        col("participant", "viewer").first(),
        is_timed=col("dwell_ms").count() == col("fixation").count(),
    )
    names = regions.select("region", col(f"^({'|'.join(TRIAL_KEY)})$")).unique(maintain_order=True)
    how: dict[str, Any] = {"on": TRIAL_KEY} if names.width > 1 else {"how": "cross"}
    return (
        trials.join(names, maintain_order="left_right", **how)
        .join(by_trial, [*TRIAL_KEY, "region"], "left", maintain_order="left")
        .with_columns(
            col("fixation_count", "revisits").fill_null(0),
            dwell_ms=pl.when("is_timed").then(col("dwell_ms").fill_null(0)),
        )
    )


def _totals(by_trial: pl.DataFrame, regions: pl.DataFrame, fixations: int) -> pl.DataFrame:
    sums = by_trial.group_by("region").agg(
        col("fixation_count", "revisits").sum(),
        col("time_to_first_fixation_ms").mean(),
        dwell_ms=pl.when(col("is_timed").all()).then(col("dwell_ms").sum()),
        mean_dwell_ms=col("dwell_ms").mean(),
        viewers=col("viewer").n_unique(),
        viewers_looked=col("viewer").filter(col("fixation_count") > 0).n_unique(),
    )
    return (
        regions.join(sums, "region", "left", maintain_order="left")
        .with_columns(col("fixation_count", "revisits", "viewers", "viewers_looked").fill_null(0))
        .with_columns(
            share_looked=(col("viewers_looked") / col("viewers")).fill_nan(None),
            fixation_share=(col("fixation_count") / fixations).fill_nan(None),
        )
    )


def _marked(marks: pl.DataFrame, ranked: pl.DataFrame) -> pl.DataFrame:
    """A mark has the best rank of the boxes that hold it, or none."""
    first = marks.filter(col("fixation") <= CHOSEN)
    best = _hits(first, ranked).group_by("point").agg(col("rank").min())
    ranks = first.with_row_index("point").join(best, "point", "left", maintain_order="left")
    return ranks.select("viewer", "rank", analysis=pl.lit("marked_in_top"))


def _most_looked_at(ranked: pl.DataFrame, hits: pl.DataFrame) -> pl.DataFrame:
    """Each viewer's longest dwells, or most fixations. A fixation is on the smallest box."""
    return (
        hits.join(ranked["region", "rank"], "region", maintain_order="left")
        .sort("area", maintain_order=True)
        .unique("point", keep="first")
        .group_by("viewer", "region")
        .agg(col("rank").first(), col("dwell_ms").sum(), col("point").min(), count=pl.len())
        .sort("dwell_ms", "count", "point", descending=[True, True, False])
        .filter(pl.int_range(pl.len()).over("viewer") < CHOSEN)
        .select("viewer", "rank", analysis=pl.lit("looked_at_in_top"))
    )
