"""Train a billboard detector on one or two stages of labelled sets, and score it on the rest."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import absolute
from gazeline.road import SHIPPED
from gazeline.road.detector import Detector, detector_file, detector_name
from gazeline.road.labels import Labels, labelled_pictures
from gazeline.road.precision import Precision, measure
from gazeline.training.detector.labelling import label_folders
from gazeline.training.detector.scenes import Pictures, Scenes, split
from gazeline.training.pictures import picture_paths
from gazeline.training.progress import Progress

Architecture = Literal["gazeline", "yolov5", "faster-rcnn"]

NEW = "new"
NEW_RATE, FINE_TUNING_RATE = 3e-3, 4e-4


@dataclass(frozen=True)
class Recipe:
    stages: Sequence[Sequence[str]]
    """Each stage's sets."""
    backgrounds: Sequence[str]
    architecture: Architecture
    start: str | None
    steps: int
    seed: int
    use_all: bool
    yolo: str | None
    unlabelled: Sequence[str] = ()
    labels: str | None = None
    """The folder that keeps the teacher's labels."""


def train_detector(
    recipe: Recipe, files: Files, progress: Progress
) -> tuple[bytes, dict[str, Precision]]:
    """The ONNX file, and the scores on each set's held-out pictures."""
    if recipe.use_all and recipe.architecture != "gazeline":
        raise InputError("--use-all is for our own architecture.")
    sets = {
        name: labelled_pictures(files, absolute(name)) for stage in recipe.stages for name in stage
    }
    others = _unscored(recipe, files, progress)
    stages = [
        Scenes(files, [*(split(sets[name])[0] for name in stage), *others])
        for stage in recipe.stages
    ]
    if not all(scenes.with_boards for scenes in stages):
        raise InputError("The pictures to train on have no billboards.")

    def scored(model: bytes) -> dict[str, Precision]:
        held: dict[str, Pictures] = {name: split(pictures)[1] for name, pictures in sets.items()}
        return {
            name: measure(Detector(model, NEW), files, own) for name, own in held.items() if own
        }

    if recipe.architecture == "yolov5":
        from gazeline.training.detector import yolov5

        start = {None: yolov5.ON_COCO, NEW: yolov5.UNTRAINED}.get(recipe.start, recipe.start or "")
        model = yolov5.train_yolov5(recipe.yolo, start, stages, recipe.steps, recipe.seed)
        return model, scored(model)

    import torch

    from gazeline.training.detector import faster_rcnn, ours
    from gazeline.training.detector.verifier import with_verifier
    from gazeline.training.pyramid import from_onnx

    torch.manual_seed(recipe.seed)
    random, steps = np.random.default_rng(recipe.seed), recipe.steps
    if recipe.architecture == "faster-rcnn":
        if recipe.start not in (None, NEW):
            raise InputError(
                "Faster R-CNN starts from its COCO weights, or with --model new from ImageNet."
            )
        network = faster_rcnn.start(on_coco=recipe.start is None)
        for scenes in stages:
            faster_rcnn.fit(network, scenes, steps, random, progress("Training", steps))
        return (model := faster_rcnn.as_onnx(network)), scored(model)

    finder = ours.BoardFinder(pretrained=recipe.start == NEW)
    if recipe.start != NEW:
        name = detector_name(recipe.start or SHIPPED)
        from_onnx(finder, detector_file(name, files), name)
    finder.freeze_first_layers()

    def verified(scenes: Scenes) -> bytes:
        on_picture = progress("Fitting the verifier", len(scenes))
        return with_verifier(finder.as_onnx(), scenes, random, on_picture)

    for scenes in stages:
        rate = NEW_RATE if recipe.start == NEW and scenes is stages[0] else FINE_TUNING_RATE
        ours.fit(finder, scenes, steps, rate, random, progress("Training", steps))
    scenes = stages[-1]
    if recipe.use_all:
        scores = scored(verified(scenes))
        scenes = Scenes(files, [*(sets[name] for name in recipe.stages[-1]), *others])
        late = steps // 8
        ours.fit(finder, scenes, late, FINE_TUNING_RATE, random, progress("Training on all", late))
        return verified(scenes), scores
    return (model := verified(scenes)), scored(model)


def _unscored(recipe: Recipe, files: Files, progress: Progress) -> list[Pictures]:
    """The sets that came without labels."""
    if not recipe.unlabelled:
        if recipe.labels:
            raise InputError("--labels needs --unlabelled.")
        return [
            [(path, Labels()) for path in picture_paths(files, own)] for own in recipe.backgrounds
        ]
    sets = label_folders(recipe.unlabelled, recipe.backgrounds, recipe.labels, files, progress)
    return [sets[folder] for folder in (*recipe.unlabelled, *recipe.backgrounds)]
