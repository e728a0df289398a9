"""Train a saliency model: fine-tune one on measured gaze, or distil a new one from a teacher.

Either way it is first trained without some of the sites and scored on those, and then on all.
"""

import functools
import itertools
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from numpy.random import Generator

from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, decode_image
from gazeline.metrics.scores import evaluate
from gazeline.saliency.maps import Map, density
from gazeline.saliency.models import network_file
from gazeline.saliency.network import ModelCard, Network
from gazeline.training.ahead import made_ahead
from gazeline.training.pictures import picture_paths
from gazeline.training.progress import Progress
from gazeline.training.pyramid import from_onnx
from gazeline.training.saliency.examples import Example, folds
from gazeline.training.saliency.position import is_upright, log_priors
from gazeline.training.saliency.samples import Samples, measured_sample
from gazeline.training.saliency.student import Student, fit
from gazeline.training.saliency.teacher import Backbones, Teacher, fit_teacher, lessons_of
from gazeline.training.saliency.views import AREA_PX, batch_of_views

FOLDS = 4
FINE_TUNING_RATE, DISTILLING_RATE = 1.5e-4, 2e-3
SCROLL_DECAY = 0.3  # From the fixations on each screenful of ten AdSERP pages.


STIMULUS_SHARE = {"web": 0.3, "road": 0.5}  # of the pictures that views are cut from
PICTURES_KEPT, VIEWS_KEPT = 3000, 2000  # in memory


@dataclass(frozen=True)
class Recipe:
    steps: int
    batch: int
    seed: int


@dataclass(frozen=True)
class Score:
    model: str
    example: Example
    nss: float
    cc: float


@dataclass(frozen=True)
class Trained:
    onnx: bytes
    trial: bytes
    """The model before it learnt from the held-out stimuli."""
    scores: list[Score]
    """On stimuli that the scored model had not seen."""


def fine_tune(
    examples: Sequence[Example], start: str, files: Files, recipe: Recipe, progress: Progress
) -> Trained:
    data = network_file(start, files)
    stock, random = Network(data, start), _seeded(recipe.seed)

    def tuned(on: Sequence[Example], task: str) -> bytes:
        student = from_onnx(Student(pretrained=False), data, start)
        student.priors = log_priors(on, student.priors)
        samples = [measured_sample(example, student.priors) for example in on]
        batches = (_of_one_shape(samples, recipe.batch, random) for _ in itertools.count())
        advance = progress(task, recipe.steps)
        fit(student, batches, recipe.steps, FINE_TUNING_RATE, advance, from_teacher=False)
        trained_on = stock.card.trained_on | _fingerprints(on)
        return student.as_onnx(replace(stock.card, area_px=AREA_PX, trained_on=trained_on))

    known, unseen = _split(examples, folds(examples, FOLDS, recipe.seed), 0)
    trial = tuned(known, "Training without the held-out stimuli")
    scores = _scores("new", Network(trial, "The new model").predict, unseen)
    scores += _scores(start, stock.predict, unseen)
    return Trained(tuned(examples, "Training on all stimuli"), trial, scores)


def distil(
    examples: Sequence[Example],
    folders: Sequence[str],
    files: Files,
    kind: str,
    views: int,
    recipe: Recipe,
    progress: Progress,
) -> Trained:
    """`folders` hold pictures without gaze. Each is drawn from as often as any other."""
    random, backbones = _seeded(recipe.seed), Backbones()
    fold_of = folds(examples, FOLDS, recipe.seed)
    pools = [picture_paths(files, folder) for folder in folders]
    teachers, scores = _teachers(examples, fold_of, backbones, kind, random, progress)
    known, unseen = _split(examples, fold_of, 0)
    read = functools.lru_cache(PICTURES_KEPT)(lambda path: decode_image(files.read(path), path))
    student = Student(pretrained=True)

    def taught(teacher: Teacher, among: Sequence[Example], rate: float, task: str) -> bytes:
        def any_picture(own: Generator, upright: bool) -> Rgb:
            if pools and own.random() > STIMULUS_SHARE[kind]:
                pool = pools[own.integers(len(pools))]
                return read(pool[own.integers(len(pool))])
            alike = [example for example in among if is_upright(example) == upright] or among
            return alike[int(own.integers(len(alike)))].image

        steps, count = max(1, recipe.steps // 2), max(1, round(views / 2 / recipe.batch))
        fresh = made_ahead(
            functools.partial(batch_of_views, any_picture, kind, recipe.batch), count, random
        )
        labelled = (teacher.label(batch, backbones) for batch in fresh)
        student.priors = teacher.priors
        batches = _replayed(labelled, count / steps, recipe.batch, random)
        fit(student, batches, steps, rate, progress(task, steps), from_teacher=True)
        decay = SCROLL_DECAY if kind == "web" else None
        return student.as_onnx(ModelCard(AREA_PX, decay, _fingerprints(among)))

    task = "Training without the held-out stimuli"
    trial = taught(teachers[0], known, DISTILLING_RATE, task)
    held_out = set(map(id, unseen))
    scores += [replace(own, model="teacher") for own in scores if id(own.example) in held_out]
    scores += _scores("new", Network(trial, "The new model").predict, unseen)
    last = taught(teachers[-1], examples, DISTILLING_RATE / 2, "Training on all stimuli")
    return Trained(last, trial, scores)


def _teachers(
    examples: Sequence[Example],
    fold_of: Sequence[int],
    backbones: Backbones,
    kind: str,
    random: Generator,
    progress: Progress,
) -> tuple[list[Teacher], list[Score]]:
    """One without each fold and lastly one with all, and the scores of that cross-validation."""
    step, lessons = progress("Fitting the teacher", len(examples) + FOLDS + 1), []
    for example in examples:
        lessons.append(list(lessons_of(example, backbones, kind)))
        step()
    teachers, scores = [], []
    for fold in range(FOLDS + 1):
        known, unseen = _split(examples, fold_of, fold)
        of_known, of_unseen = _split(lessons, fold_of, fold)
        teacher = fit_teacher(list(itertools.chain(*of_known)), log_priors(known), random)
        teachers.append(teacher)
        for example, (whole, *_) in zip(unseen, of_unseen, strict=True):
            coarse = teacher.density(whole.features, whole.target.shape[2:])[0, 0].cpu().numpy()
            scores.append(_score("teacher, cross-validated", coarse, example))
        step()
    return teachers, scores


def _replayed(
    fresh: Iterator[Samples], per_step: float, size: int, random: Generator
) -> Iterator[Samples]:
    """Labelling is slower than learning, so each batch is drawn from the views labelled last."""
    kept: deque[Samples] = deque(maxlen=VIEWS_KEPT)
    taken = 0
    for step in itertools.count():
        while taken <= step * per_step and (batch := next(fresh, None)):
            taken += 1
            kept.extend(map(Samples, batch.images.split(1), batch.content.split(1), strict=True))
        yield _of_one_shape(kept, size, random)


def _of_one_shape(samples: Sequence[Samples], size: int, random: Generator) -> Samples:
    shape = samples[int(random.integers(len(samples)))].images.shape
    alike = [sample for sample in samples if sample.images.shape == shape]
    return Samples.joined([alike[at] for at in random.integers(len(alike), size=size)])


def _split[T](items: Sequence[T], fold_of: Sequence[int], fold: int) -> tuple[list[T], list[T]]:
    pairs = list(zip(items, fold_of, strict=True))
    return [example for example, own in pairs if own != fold], [
        example for example, own in pairs if own == fold
    ]


def _scores(model: str, predict: Callable[[Rgb], Map], examples: Sequence[Example]) -> list[Score]:
    return [_score(model, predict(example.image), example) for example in examples]


def _score(model: str, coarse: Map, example: Example) -> Score:
    height, width = example.image.shape[:2]
    scores = evaluate(density(coarse, width, height), example.points, sigma_px=example.sigma_px)
    return Score(model, example, scores["nss"] or 0, scores["cc"] or 0)


def _fingerprints(examples: Sequence[Example]) -> dict[str, str]:
    return {example.fingerprint: example.name for example in examples}


def _seeded(seed: int) -> np.random.Generator:
    torch.manual_seed(seed)
    return np.random.default_rng(seed)
