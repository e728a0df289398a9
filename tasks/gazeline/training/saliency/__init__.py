"""Train a saliency model: fine-tune one on measured gaze, or distil a new one from a teacher.

Either way it is first trained without some of the sites and scored on those, and then on all.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, decode_image
from gazeline.metrics.scores import evaluate
from gazeline.saliency.maps import Map, density
from gazeline.saliency.models import network_file
from gazeline.saliency.network import ModelCard, Network
from gazeline.training.pictures import picture_paths
from gazeline.training.progress import Progress
from gazeline.training.pyramid import from_onnx
from gazeline.training.saliency.examples import Example, folds
from gazeline.training.saliency.position import log_priors, with_position
from gazeline.training.saliency.samples import AREA_PX, Sample, measured_sample, view_of
from gazeline.training.saliency.student import Student, fit
from gazeline.training.saliency.teacher import Backbones, Teacher, fit_teacher

FOLDS = 4
FINE_TUNING_RATE, DISTILLING_RATE = 1.5e-4, 3e-3
SCROLL_DECAY = 0.3  # From the fixations on each screenful of ten AdSERP pages.


@dataclass(frozen=True)
class Score:
    model: str
    example: Example
    nss: float
    cc: float


@dataclass(frozen=True)
class Trained:
    onnx: bytes
    scores: list[Score]
    """On stimuli that the scored model had not seen."""


def fine_tune(
    examples: Sequence[Example], start: str, files: Files, steps: int, seed: int, progress: Progress
) -> Trained:
    data = network_file(start, files)
    stock, random = Network(data, start), _seeded(seed)
    card = replace(stock.card, trained_on=stock.card.trained_on | _fingerprints(examples))

    def tuned(on: Sequence[Example], task: str) -> bytes:
        student = from_onnx(Student(pretrained=False), data, start)
        student.priors = log_priors(on, student.priors)
        samples = [measured_sample(example, student.priors) for example in on]
        advance = progress(task, steps)
        fit(student, samples, steps, FINE_TUNING_RATE, random, advance, from_teacher=False)
        return student.as_onnx(card)

    known, unseen = _split(examples, folds(examples, FOLDS, seed), 0)
    trial = Network(tuned(known, "Training without the held-out stimuli"), "The new model")
    scores = [*_scores("new", trial.predict, unseen), *_scores(start, stock.predict, unseen)]
    return Trained(tuned(examples, "Training on all stimuli"), scores)


def distil(
    examples: Sequence[Example],
    folders: Sequence[str],
    files: Files,
    kind: str,
    views: int,
    steps: int,
    seed: int,
    progress: Progress,
) -> Trained:
    """`folders` hold pictures without gaze. For pages, parts of them are also set into others."""
    random, backbones, fold_of = _seeded(seed), Backbones(), folds(examples, FOLDS, seed)
    pools = [picture_paths(files, folder) for folder in folders]
    teachers, scores = _teachers(examples, fold_of, backbones, progress)
    known, unseen = _split(examples, fold_of, 0)
    read = functools.lru_cache(100)(lambda path: decode_image(files.read(path), path))

    def any_picture(among: Sequence[Example]) -> Rgb:
        """Each folder is as likely as any other, and the stimuli as likely as all folders."""
        if not pools or random.random() < 0.4:
            return among[int(random.integers(len(among)))].image
        return read(random.choice(pools[random.integers(len(pools))]))

    def pictures(among: Sequence[Example], count: int) -> Iterator[Rgb]:
        yield from (example.image for example in among)
        for _ in range(count):
            pieces = [
                any_picture(among) for _ in range(random.choice([0, 0, 2, 4, 6]) * (kind == "web"))
            ]
            yield view_of(any_picture(among), pieces, random)

    first, last, step = [], [], progress("Labelling pictures", len(examples) + views)
    for among, count in ((known, views - views // 8), (unseen, views // 8)):
        for image in pictures(among, count):
            features = backbones(image)
            last.append(Sample.of(image, teachers[-1].content(features, image)))
            if among is known:
                first.append(
                    replace(last[-1], content=teachers[0].content(features, image)[0, 0].numpy())
                )
            step()

    card = ModelCard(AREA_PX, SCROLL_DECAY if kind == "web" else None, _fingerprints(examples))
    student, late = Student(pretrained=True), steps // 4
    student.priors = teachers[0].priors
    step = progress("Training without the held-out stimuli", steps - late)
    fit(student, first, steps - late, DISTILLING_RATE, random, step, from_teacher=True)
    scores += _scores("new", Network(student.as_onnx(card), "The new model").predict, unseen)
    scores += [
        replace(score, model="teacher")
        for score in scores
        if score.model != "new" and any(score.example is held for held in unseen)
    ]
    student.priors = teachers[-1].priors
    advance = progress("Training on all", late)
    fit(student, last, late, DISTILLING_RATE / 3, random, advance, from_teacher=True)
    return Trained(student.as_onnx(card), scores)


def _teachers(
    examples: Sequence[Example], fold_of: Sequence[int], backbones: Backbones, progress: Progress
) -> tuple[list[Teacher], list[Score]]:
    """One without each fold and lastly one with all, and the scores of that cross-validation."""
    step, features = progress("Fitting the teacher", len(examples) + FOLDS + 1), []
    for example in examples:
        features.append(backbones(example.image))
        step()
    teachers, scores = [], []
    for fold in range(FOLDS + 1):
        known, unseen = _split(examples, fold_of, fold)
        of_known, of_unseen = _split(features, fold_of, fold)
        teachers.append(teacher := fit_teacher(known, of_known))
        for example, own in zip(unseen, of_unseen, strict=True):
            predicted = with_position(teacher.content(own, example.image), teacher.priors).exp()
            scores.append(_score("teacher, cross-validated", predicted[0, 0].numpy(), example))
        step()
    return teachers, scores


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
