"""The third round. For one stimulus, evaluate the models, assign fixations to regions, draw."""

import functools
from collections import Counter
from dataclasses import replace
from pathlib import PurePosixPath

import numpy as np
import polars as pl
from polars import col

from gazeline.drawing.comparison import PATH_COLOURS, Column, comparison
from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import encode_jpeg
from gazeline.elements.detecting import detect_elements
from gazeline.engine.items import to_frame
from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Plan, Request, Round, failure_row, in_batches
from gazeline.errors import InputError, ItemError
from gazeline.inputs.images import Rgb, decode_image
from gazeline.metrics.baselines import fitted_prior, human_scores
from gazeline.metrics.scores import GroundTruth, Values, as_density, score_map
from gazeline.pipelines.gaze.aggregates import aggregate
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.first_fixations import first_fixation_rows
from gazeline.pipelines.gaze.items import StimulusItem, StimulusRegion
from gazeline.pipelines.gaze.region_rows import region_rows
from gazeline.pipelines.gaze.settings import HUMAN, PRIOR, GazeSettings
from gazeline.pipelines.gaze.shuffle import FOUND, POOL
from gazeline.pipelines.gaze.summaries import MOST_OUTLINED, most_fixated
from gazeline.pipelines.gaze.tables import METRICS, PREDICTIONS, REGION_GAZE, STIMULI
from gazeline.regions.boxes import BOX
from gazeline.regions.files import Region
from gazeline.regions.shapes import polygon_of
from gazeline.saliency.files import read_map
from gazeline.saliency.maps import density
from gazeline.saliency.models import load_model, named_models
from gazeline.saliency.network import is_among, screen_height
from gazeline.saliency.prior import position_prior
from gazeline.saliency.scanpath import page_scanpath, scanpath
from gazeline.store.content import ContentFiles, digest
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

FIXATIONS_DRAWN = 6


def plan(request: Request[GazeSettings]) -> Plan:
    found = staged_rows(request.run.in_round(1), FOUND)
    items = pl.concat([to_frame(StimulusItem, []), *found])
    is_known = (col("regions").list.len() > 0) | pl.coalesce("location", "problem").is_not_null()
    if items.filter(is_known).is_empty() and not request.settings.interest_areas:
        advice = "Stimuli are matched by file name or URL. Does the export have a stimulus column?"
        problem = f"No picture or region is for this or any other stimulus. {advice}"
        items = items.with_columns(problem=pl.lit(problem))
    return Plan(in_batches(items))


def failure_rows(item: StimulusItem, stage: str, failure: ItemError) -> Rows:
    name = item.stimulus
    row = pl.DataFrame([{"stimulus": name, "status": failure.status}])
    return failure_row(digest("stimulus", name)[:16], name, stage, failure) | {STIMULI.name: row}


class StimulusProcessor(Processor[StimulusItem]):
    def __init__(self, run: Run, settings: GazeSettings) -> None:
        self._run, self._settings, self._files = run, settings, ContentFiles(run.store)
        self._pool = pl.concat(staged_rows(run.in_round(1), POOL))
        self._models = {
            name: load_model(given, run.store.files)
            for name, given in named_models(settings.models).items()
        }

    def process(self, item: StimulusItem, timer: StageTimer) -> Rows:
        everything = pl.read_ipc(self._run.store.get(self._run.in_round(1).input_name(item.number)))
        if problem := item.problem or everything["problem"].drop_nulls().first():
            timer.current = "place"
            raise InputError(str(problem))
        is_area = col("area").is_not_null() if "area" in everything else pl.lit(False)
        areas, everything = (
            everything.filter(is_area),
            everything.filter(~is_area).drop("area", strict=False),
        )
        looks, marks = everything.filter(~col("marked")), everything.filter("marked")
        seen = looks.filter(col("x").is_not_null(), col("on_stimulus").fill_null(True))
        row = {
            "status": "ok" if item.location else "no_picture",
            "page_id": item.page_id,
            "viewers": looks["viewer"].n_unique(),
            "fixations": len(seen),
            "fixations_off_image": looks["fixation"].count() - len(seen),
        }
        rows, maps = {}, {}
        if location := item.location:
            with timer.stage("saliency"):
                data = self._run.store.files.read(location)
                image = decode_image(data, item.stimulus)
                maps = self._maps(item, image)
                if self._settings.detect_elements and not item.regions:
                    found = detect_elements(image).drop("role").to_dicts()
                    item = replace(item, regions=tuple(StimulusRegion(**own) for own in found))
            with timer.stage("evaluate"):
                truth = self._truth(item, seen, image)
                models = self._models.items()
                taught = [name for name, model in models if is_among(image, model.trained_on)]
                metrics = _metrics(maps, truth, seen).with_columns(
                    in_training=col("model").is_in(taught).cast(pl.Int32) * col("stimuli")
                )
                rows = {METRICS.name: metrics} | first_fixation_rows(maps, seen)
            row |= {"width": truth.width, "height": truth.height}
        with timer.stage("assign"):
            rows |= region_rows(item, looks, seen, marks, areas, maps, self._settings)
        if location:
            with timer.stage("draw"):
                row["picture_path"] = self._files.add(data, PurePosixPath(location).suffix.lower())
                if len(seen):
                    outlines = _outlines(item, rows.get(REGION_GAZE.name))
                    paths, rows[PREDICTIONS.name] = self._draw(image, maps, truth, seen, outlines)
                    row |= paths
        rows[STIMULI.name] = pl.DataFrame([row])
        return {
            name: own.with_columns(stimulus=pl.lit(item.stimulus)) for name, own in rows.items()
        }

    def _maps(self, item: StimulusItem, image: Rgb) -> dict[str, Values]:
        height, width = image.shape[:2]
        maps: dict[str, Values] = {
            name: density(model.predict(image), width, height)
            for name, model in self._models.items()
        }
        for name, location in zip(self._settings.map_folders, item.maps, strict=True):
            maps[name] = read_map(self._run.store.files.read(location), location, width, height)
        return maps

    def _truth(self, item: StimulusItem, seen: pl.DataFrame, image: Rgb) -> GroundTruth:
        """A stimulus that is alone has no others to fit a prior on, and gets the built-in one."""
        height, width = image.shape[:2]
        others = self._pool.filter(col("number") != item.number).select("x", "y").to_numpy()
        prior = (
            fitted_prior(others, width, height)
            if len(others)
            else density(position_prior(image), width, height)
        )
        # The small step keeps a point on a pixel's edge in that pixel, despite rounding.
        elsewhere = np.minimum(others * (width, height) + 1e-9, (width - 1, height - 1))
        points = seen.select("x", "y").to_numpy()
        return GroundTruth(points, width, height, elsewhere, prior, self._settings.sigma_px)

    def _draw(
        self,
        image: Rgb,
        maps: dict[str, Values],
        truth: GroundTruth,
        seen: pl.DataFrame,
        outlines: list[Values],
    ) -> tuple[dict[str, str], pl.DataFrame]:
        """Columns of `stimuli`, and rows of `predictions`."""
        early = seen.filter(col("order") <= FIXATIONS_DRAWN).partition_by(TRIAL_KEY)
        paths = [trial.select("x", "y").to_numpy() for trial in early[: len(PATH_COLOURS)]]
        title = f"First fixations of {len(paths)} trials" if len(paths) > 1 else "First fixations"
        measured = Column("Measured", truth.density, paths, title if paths else "No order is known")
        columns = {name: self._column(name, saliency, image) for name, saliency in maps.items()}

        @functools.cache
        def beside(*names: str) -> str:
            picture = comparison(image, [measured, *(columns[name] for name in names)], outlines)
            return self._files.add(encode_jpeg(picture), ".jpg")

        heat = self._files.add(encode_jpeg(heatmap(image, truth.density)), ".jpg")
        each = {"model": list(maps), "comparison_path": list(map(beside, maps))}
        return {"heatmap_path": heat, "comparison_path": beside(*maps)}, pl.DataFrame(each)

    def _column(self, name: str, saliency: Values, image: Rgb) -> Column:
        predicted = as_density(saliency)
        if name in self._models and self._models[name].is_for_pages:
            fixations = page_scanpath(predicted[: screen_height(image)], FIXATIONS_DRAWN)
        else:
            fixations = scanpath(predicted, FIXATIONS_DRAWN)
        path = fixations.select("x", "y").to_numpy()
        return Column(f"Predicted by {name}", predicted, [path], "Predicted fixations")


def _outlines(item: StimulusItem, totals: pl.DataFrame | None) -> list[Values]:
    """The regions with the most fixations, as the report lists them. One that moves is a box."""
    counts = Counter(region.name for region in item.regions)
    still = {region.name: region for region in item.regions if counts[region.name] == 1}
    rows = [] if totals is None else most_fixated(totals).head(MOST_OUTLINED)["region", *BOX].rows()
    return [polygon_of(still.get(name) or Region(name, "", *box)) for name, *box in rows]


def _metrics(maps: dict[str, Values], truth: GroundTruth, seen: pl.DataFrame) -> pl.DataFrame:
    assert truth.baseline is not None
    scores = {name: score_map(own, truth) for name, own in {**maps, PRIOR: truth.baseline}.items()}
    scores[HUMAN] = human_scores(truth, seen["viewer"].rank("dense").to_numpy())
    rows = [(model, *score) for model, own in scores.items() for score in own.items()]
    frame = pl.DataFrame(
        rows, {"model": pl.String, "metric": pl.String, "value": pl.Float64}, orient="row"
    )
    return frame.with_columns(stimuli=col("value").is_not_null().cast(pl.Int32))


NOUNS = "stimulus", "stimuli"
ROUND = Round(NOUNS, StimulusItem, plan, StimulusProcessor, failure_rows, aggregate=aggregate)
