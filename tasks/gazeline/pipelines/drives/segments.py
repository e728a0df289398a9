"""The second round: decode a few seconds, detect, and score the boxes on each model's map."""

import functools
import itertools
from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
import polars as pl
from polars import col

from gazeline.engine.items import to_frame
from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Plan, Request, Round, in_batches
from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.metrics.baselines import fitted_prior
from gazeline.metrics.fixation_maps import on_image
from gazeline.metrics.scores import GroundTruth, score_at_fixations
from gazeline.pipelines.drives.drive import Drive, Frame
from gazeline.pipelines.drives.items import SegmentItem
from gazeline.pipelines.drives.probing import SEGMENTS, failure_rows
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.regions.boxes import BOX, Boxes
from gazeline.road.detector import load_detector
from gazeline.road.labels import Labels, read_labels
from gazeline.road.significance import box_saliency
from gazeline.saliency.maps import Map, density
from gazeline.saliency.models import Model, Predict, load_model, named_models
from gazeline.saliency.network import is_among
from gazeline.saliency.prior import position_prior
from gazeline.saliency.runtime import shrunk
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

SEEN, BOXES, SCORES = "_seen", "_boxes", "_scores"
PRIOR = "fitted_prior"
FAINT = 0.5  # of the least confidence: such a box may still continue a track
VIDEO_MAP_WIDTH_PX = 480
MEMORY_FPS = 6  # at which UNISAL's memory was trained
THUMBNAIL = (16, 9)

_BOX = {"frame": int, "box": int, **dict.fromkeys((*BOX, "confidence"), float), "is_sure": bool}
SCHEMAS: dict[str, Any] = {
    SEEN: {"frame": int, "width": int, "height": int, "thumbnail": bytes, "problem": str},
    BOXES: _BOX | {"model": str, "mean_saliency": float, "attention_share": float},
    SCORES: {"frame": int, "model": str, "auc_judd": float, "nss": float, "in_training": bool},
}


def plan_segments(request: Request[DrivesSettings]) -> Plan:
    segments = list(staged_rows(request.run.in_round(0), SEGMENTS))
    return Plan(in_batches(pl.concat(segments) if segments else to_frame(SegmentItem, []), 1))


class SegmentProcessor(Processor[SegmentItem]):
    def __init__(self, run: Run, settings: DrivesSettings) -> None:
        self._files = run.store.files
        self._drive = functools.lru_cache(1)(functools.partial(Drive.staged, run))
        self._models = {
            name: load_model(given, self._files)
            for name, given in named_models(settings.models).items()
        }
        self._labels = read_labels(self._files, settings.boxes) if settings.boxes else None
        self._detector = None if settings.boxes else load_detector(settings.detector, self._files)
        self._confidence = settings.confidence or (
            self._detector.confidence if self._detector else 0
        )

    def process(self, item: SegmentItem, timer: StageTimer) -> Rows:
        drive = self._drive(item.number)
        wanted = drive.frames[item.first : item.first + item.length]
        predictors = {name: _predictor(model, drive) for name, model in self._models.items()}
        rows: dict[str, list[Any]] = {name: [] for name in SCHEMAS}
        problems: list[str] = []
        frames = drive.read(self._files, wanted["frame"].to_numpy(), problems)
        priors = functools.lru_cache(1)(functools.partial(_prior, drive))
        for frame in timer.timed("decode", frames):
            with timer.stage("detect"):
                boxes = self._boxes(drive, frame)
            points = _fixated_points(drive, frame)
            with timer.stage("saliency"):
                # A model without a memory has nothing to do in a frame with no board and no gaze.
                coarse = {
                    name: predict(frame.image)
                    for name, predict in predictors.items()
                    if len(boxes) or len(points) or self._models[name].start_video
                }
            with timer.stage("score"):
                size = _map_size(drive, frame)
                zoom = np.array(size) / frame.size
                is_needed = len(boxes) or len(points)
                maps = {name: density(own, *size) for name, own in coarse.items() if is_needed}
                rows[BOXES] += self._box_rows(frame, boxes, maps, zoom)
                if len(points):
                    span = wanted["frame"][0], wanted["frame"][-1]
                    left_out = span if drive.is_timed else (frame.number,) * 2
                    maps[PRIOR] = priors(left_out, size)
                    rows[SCORES] += self._score_rows(
                        drive, frame, maps, GroundTruth(points * zoom, *size)
                    )
                rows[SEEN].append((frame.number, *frame.size, _thumbnail(frame.image), None))
        rows[SEEN] += [(None, None, None, None, problem) for problem in problems]
        return {
            name: pl.DataFrame(rows[name], schema, orient="row") for name, schema in SCHEMAS.items()
        }

    def _boxes(self, drive: Drive, frame: Frame) -> Boxes:
        if self._detector is None:
            labels = (self._labels or {}).get(drive.label_key(frame.number), Labels())
            given = labels.in_pixels(*frame.size)
            if (given[:, :2] >= frame.size).any():
                raise InputError(f"A box of {drive.label_key(frame.number)} lies off its picture.")
            return np.asarray(given[given[:, 4] >= self._confidence])
        found = self._detector.detect(
            frame.image, self._confidence * (FAINT if drive.is_timed else 1)
        )
        zoom = np.array(frame.size) / frame.image.shape[1::-1]
        return np.asarray(found * [*zoom, *zoom, 1])

    def _box_rows(
        self, frame: Frame, boxes: Boxes, maps: dict[str, Map], zoom: Boxes
    ) -> Iterator[tuple[Any, ...]]:
        for model, saliency in maps.items() if len(boxes) else ():
            scores = box_saliency(saliency, boxes[:, :4] * [*zoom, *zoom])
            for index, (box, *values) in enumerate(zip(boxes, *scores.values(), strict=True)):
                yield frame.number, index, *box, bool(box[4] >= self._confidence), model, *values

    def _score_rows(
        self, drive: Drive, frame: Frame, maps: dict[str, Map], truth: GroundTruth
    ) -> Iterator[tuple[Any, ...]]:
        for model, saliency in maps.items():
            scores = score_at_fixations(saliency, truth)
            is_still = not drive.is_timed and model != PRIOR
            taught = is_still and is_among(frame.image, self._models[model].trained_on)
            yield frame.number, model, scores["auc_judd"], scores["nss"], taught


def _predictor(model: Model, drive: Drive) -> Predict:
    """As UNISAL's authors do, a faster video is dealt out to several slower ones."""
    if not (model.start_video and drive.is_timed):
        return model.predict
    interval_s: Any = drive.frames["lasts_s"].median() or 1
    turns = itertools.cycle(
        [model.start_video() for _ in range(max(1, round(1 / interval_s / MEMORY_FPS)))]
    )
    return lambda image: next(turns)(image)


def _fixated_points(drive: Drive, frame: Frame) -> Boxes:
    """On a video, each viewer's mean place while the frame shows."""
    start, end = np.searchsorted(drive.gaze["frame"].to_numpy(), [frame.number, frame.number + 1])
    if start == end:
        return np.empty((0, 2))
    own = drive.gaze[int(start) : int(end)].filter("fixating")
    by_viewer = own.group_by("viewer", maintain_order=True)
    means = by_viewer.agg(col("x", "y").mean()) if drive.is_timed else own
    points = means.select("x", "y").to_numpy()
    return np.asarray(points[on_image(points, *frame.size)])


def _prior(drive: Drive, left_out: tuple[int, int], size: tuple[int, int]) -> Map:
    """Fitted on the drive's other stills or segments."""
    others = drive.gaze.filter("fixating", ~col("frame").is_between(*left_out))
    fractions = others.select(col("x") / col("width"), col("y") / col("height")).to_numpy()
    fractions = fractions[on_image(fractions, 1, 1)]
    if len(fractions):
        return fitted_prior(fractions, *size)
    return density(position_prior(np.empty(0, np.uint8)), *size)


def _map_size(drive: Drive, frame: Frame) -> tuple[int, int]:
    zoom = min(1, VIDEO_MAP_WIDTH_PX / max(frame.size)) if drive.is_timed else 1
    return max(1, round(frame.size[0] * zoom)), max(1, round(frame.size[1] * zoom))


def _thumbnail(image: Rgb) -> bytes:
    return cv2.cvtColor(shrunk(image, *THUMBNAIL), cv2.COLOR_RGB2GRAY).tobytes()


ROUND = Round(("segment", "segments"), SegmentItem, plan_segments, SegmentProcessor, failure_rows)
