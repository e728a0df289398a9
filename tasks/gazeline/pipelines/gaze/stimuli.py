"""One stimulus on a worker: evaluate the models, assign fixations to regions, draw."""

import functools
import io
import json
from collections.abc import Callable
from pathlib import PurePosixPath

import numpy as np
import polars as pl
from polars import col

from gazeline.drawing.comparison import PATH_COLOURS, Column, comparison
from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import encode_jpeg
from gazeline.engine.job import Processor, Stopwatch
from gazeline.errors import InputError, ItemError
from gazeline.inputs.images import Rgb, decode_image
from gazeline.metrics.baselines import fitted_prior, human_scores
from gazeline.metrics.scores import Truth, Values, as_density, score_map
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.first_fixations import first_fixation_rows
from gazeline.pipelines.gaze.plan_stimuli import POOL, input_name
from gazeline.pipelines.gaze.region_rows import region_rows
from gazeline.pipelines.gaze.settings import HUMAN, PRIOR, GazeSettings
from gazeline.pipelines.pipeline import Request, failure_row
from gazeline.saliency.files import read_map
from gazeline.saliency.maps import density
from gazeline.saliency.models import load_model, named_models
from gazeline.saliency.network import is_among
from gazeline.saliency.prior import position_prior
from gazeline.saliency.scanpath import scanpath
from gazeline.store.content import ContentFiles, digest
from gazeline.store.parts import Rows
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables.stimuli import METRICS, STIMULI

MODELS_DRAWN = 2
FIXATIONS_DRAWN = 6


def prepare(request: Request[GazeSettings], _: Manifest) -> Callable[[], Processor]:
    return functools.partial(StimulusProcessor, request.run, request.settings)


def failure_rows(item: Item, stage: str, failure: ItemError) -> Rows:
    name = item["stimulus"]
    row = pl.DataFrame([{"stimulus": name, "status": failure.status}])
    return failure_row(digest("stimulus", name)[:16], name, stage, failure) | {STIMULI.name: row}


class StimulusProcessor:
    def __init__(self, run: Run, settings: GazeSettings) -> None:
        self._run, self._settings, self._files = run, settings, ContentFiles(run.store)
        self._pool = self._input(POOL)
        self._models = {
            name: load_model(it, run.store.files)
            for name, it in named_models(settings.models).items()
        }

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        everything = self._input(item["number"])
        if problem := item["problem"] or everything["problem"].drop_nulls().first():
            watch.current = "place"
            raise InputError(str(problem))
        looks, marks = everything.filter(~col("marked")), everything.filter("marked")
        seen = looks.filter(col("x").is_not_null(), col("on_stimulus").fill_null(True))
        row = {
            "status": "ok" if item["location"] else "no_picture",
            "page_id": item["page_id"],
            "viewers": looks["viewer"].n_unique(),
            "fixations": len(seen),
            "fixations_off_image": looks["fixation"].count() - len(seen),
        }
        rows, maps = {}, {}
        if item["location"]:
            with watch.stage("saliency"):
                data = self._run.store.files.read(item["location"])
                image = decode_image(data, item["stimulus"])
                maps = self._maps(item, image)
            with watch.stage("evaluate"):
                truth = self._truth(item, seen, image)
                taught = [
                    name for name, it in self._models.items() if is_among(image, it.trained_on)
                ]
                metrics = _metrics(maps, truth, seen).with_columns(
                    in_training=col("model").is_in(taught).cast(pl.Int32) * col("stimuli")
                )
                rows = {METRICS.name: metrics} | first_fixation_rows(maps, seen)
            with watch.stage("draw"):
                row["picture_path"] = self._files.add(
                    data, PurePosixPath(item["location"]).suffix.lower()
                )
                row |= {"width": truth.width, "height": truth.height} | self._draw(
                    image, maps, truth, seen
                )
        with watch.stage("assign"):
            rows |= region_rows(item, looks, seen, marks, maps, self._settings.pages_run)
        rows[STIMULI.name] = pl.DataFrame([row])
        return {
            name: it.with_columns(stimulus=pl.lit(item["stimulus"])) for name, it in rows.items()
        }

    def close(self) -> None:
        pass

    def _input(self, name: int | str) -> pl.DataFrame:
        return pl.read_ipc(io.BytesIO(self._run.store.get(input_name(self._run, name))))

    def _maps(self, item: Item, image: Rgb) -> dict[str, Values]:
        height, width = image.shape[:2]
        maps: dict[str, Values] = {
            name: density(it.predict(image), width, height) for name, it in self._models.items()
        }
        for name, location in json.loads(item["maps"]).items():
            maps[name] = read_map(self._run.store.files.read(location), location, width, height)
        return maps

    def _truth(self, item: Item, seen: pl.DataFrame, image: Rgb) -> Truth:
        """A stimulus that is alone has no others to fit a prior on, and gets the built-in one."""
        height, width = image.shape[:2]
        others = self._pool.filter(col("number") != item["number"]).select("x", "y").to_numpy()
        prior = (
            fitted_prior(others, width, height)
            if len(others)
            else density(position_prior(image), width, height)
        )
        # The small step keeps a point on a pixel's edge in that pixel, despite rounding.
        elsewhere = np.minimum(others * (width, height) + 1e-9, (width - 1, height - 1))
        points = seen.select("x", "y").to_numpy()
        return Truth(points, width, height, elsewhere, prior, self._settings.sigma_px)

    def _draw(
        self, image: Rgb, maps: dict[str, Values], truth: Truth, seen: pl.DataFrame
    ) -> dict[str, str]:
        if seen.is_empty():
            return {}
        early = seen.filter(col("order") <= FIXATIONS_DRAWN).partition_by(TRIAL_KEY)
        paths = [trial.select("x", "y").to_numpy() for trial in early[: len(PATH_COLOURS)]]
        title = f"First fixations of {len(paths)} trials" if len(paths) > 1 else "First fixations"
        columns = [
            Column("Measured", truth.density, paths, title if paths else "No order is known")
        ]
        for name in list(maps)[:MODELS_DRAWN]:
            predicted = as_density(maps[name])
            path = scanpath(predicted, FIXATIONS_DRAWN).select("x", "y").to_numpy()
            columns.append(Column(f"Predicted by {name}", predicted, [path], "Predicted fixations"))
        pictures = {
            "heatmap_path": heatmap(image, truth.density),
            "comparison_path": comparison(image, columns),
        }
        return {name: self._files.add(encode_jpeg(it), ".jpg") for name, it in pictures.items()}


def _metrics(maps: dict[str, Values], truth: Truth, seen: pl.DataFrame) -> pl.DataFrame:
    assert truth.baseline is not None
    scores = {name: score_map(it, truth) for name, it in {**maps, PRIOR: truth.baseline}.items()}
    scores[HUMAN] = human_scores(truth, seen["viewer"].rank("dense").to_numpy())
    rows = [(model, *score) for model, own in scores.items() for score in own.items()]
    frame = pl.DataFrame(
        rows, {"model": pl.String, "metric": pl.String, "value": pl.Float64}, orient="row"
    )
    return frame.with_columns(stimuli=col("value").is_not_null().cast(pl.Int32))
