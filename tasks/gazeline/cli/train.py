"""`gazeline train`."""

import json
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from gazeline.cli.detectors import show_precision
from gazeline.cli.options import StoreArgument, option, sources
from gazeline.cli.outputs import refuse_foreign, write_output
from gazeline.errors import GazelineError, InputError
from gazeline.terminal import counted, err, out, plain, say
from gazeline.training.progress import Progress

if TYPE_CHECKING:
    from gazeline.training.saliency import Score
    from gazeline.training.saliency.examples import Example

FINE_TUNING_STEPS, DISTILLING_STEPS = 200, 3000

PRODUCER = "Gazeline"

train = typer.Typer(no_args_is_help=True, help="Train a model on your own data. It needs PyTorch.")


@train.command()
def saliency(
    store: StoreArgument,
    file: Annotated[str, option("The ONNX file to write.", None, "FILE", "--out")],
    run_id: Annotated[
        list[str] | None,
        option("A gaze run to learn from; by default the latest. Repeatable.", None, "ID"),
    ] = None,
    model: Annotated[
        str, option("Start from web (the default), road or a file.", None, "NAME")
    ] = "web",
    steps: Annotated[
        int | None, option("By default 200, or 3,000 for a new model.", None, "N")
    ] = None,
    batch: Annotated[int, option("Pictures in each step; by default 4.", None, "N")] = 4,
    seed: Annotated[int, option("By default 0.", None, "N")] = 0,
    trial: Annotated[
        str | None,
        option("Also write the model that has not seen the held-out stimuli.", None, "FILE"),
    ] = None,
    new: Annotated[
        Literal["web", "road"] | None,
        option("Distil a new model of this kind from a teacher.", "New models"),
    ] = None,
    unlabelled: Annotated[
        list[str] | None,
        option("Pictures for the teacher to label. Repeatable.", "New models", "DIR"),
    ] = None,
    views: Annotated[
        int, option("How many views it labels; by default 1,000.", "New models", "N")
    ] = 1000,
) -> None:
    """Train a saliency model on the stimuli and fixations of gaze runs."""
    path = _check(file, steps, needs_torch=True)
    trial_path = _check(trial, steps, needs_torch=True, flag="--trial") if trial else None
    if trial_path == path:
        raise InputError("--trial and --out name the same file.")
    if views < 0 or batch < 1:
        raise InputError("--views cannot be below 0, nor --batch below 1.")
    if unlabelled and not new:
        raise InputError("--unlabelled needs --new.")
    from gazeline.inputs.files import Files
    from gazeline.saliency.models import MODELS, SHIPPED, model_name
    from gazeline.training.saliency import Recipe, distil, fine_tune

    if (start := model_name(model)) in MODELS.keys() - SHIPPED:
        raise InputError(
            f"{model} cannot be trained. Start from {' or '.join(SHIPPED)}, or from a file."
        )
    by_run = _examples(store, run_id)
    examples = [example for own in by_run.values() for example in own]
    recipe = Recipe(steps or (DISTILLING_STEPS if new else FINE_TUNING_STEPS), batch, seed)
    with _progress() as progress:
        if new:
            trained = distil(examples, unlabelled or [], Files(), new, views, recipe, progress)
        else:
            trained = fine_tune(examples, start, Files(), recipe, progress)
    _write(path, trained.onnx)
    if trial_path:
        _write(trial_path, trained.trial)
    _show_scores(trained.scores, by_run)
    say(f"Trained on {counted(len(examples), 'stimulus', 'stimuli')}. Use it with --model {path}")


@train.command()
def detector(
    sets: Annotated[list[str], sources("Pictures with YOLO, COCO, Vistas or CSV labels.", "SET")],
    file: Annotated[str, option("The ONNX file to write.", None, "FILE", "--out")],
    then: Annotated[
        list[str] | None, option("Go on with this set. Repeatable.", None, "SET")
    ] = None,
    background: Annotated[
        list[str] | None, option("Pictures with no billboard. Repeatable.", None, "DIR")
    ] = None,
    unlabelled: Annotated[
        list[str] | None, option("Pictures for larger models to label. Repeatable.", None, "DIR")
    ] = None,
    labels: Annotated[
        str | None, option("Keep those labels here, and use any that are here.", None, "DIR")
    ] = None,
    architecture: Annotated[
        Literal["gazeline", "yolov5", "faster-rcnn"], option("By default our own.")
    ] = "gazeline",
    model: Annotated[
        str | None,
        option("Start from this file, or `new`, and not from stock weights.", None, "FILE"),
    ] = None,
    steps: Annotated[
        int,
        option("For each stage; by default 1,000. With 0, only the verifier is fitted.", None, "N"),
    ] = 1000,
    seed: Annotated[int, option("By default 0.", None, "N")] = 0,
    use_all: Annotated[
        bool,
        option("After scoring, learn from the held-out pictures too.", None, None, "--use-all"),
    ] = False,
    yolo: Annotated[
        str | None, option("Ultralytics' command, for yolov5.", None, "PATH", "--yolo")
    ] = None,
) -> None:
    """Train a billboard detector, and score it on the pictures that it held out."""
    is_verifier_alone = steps == 0 and architecture == "gazeline" and model != "new"
    needs_torch = architecture != "yolov5" or bool(unlabelled)
    path = _check(file, None if is_verifier_alone else steps, needs_torch)
    from gazeline.inputs.files import Files
    from gazeline.training.detector import Recipe, train_detector

    stages = [sets, then] if then else [sets]
    recipe = Recipe(
        stages,
        background or [],
        architecture,
        model,
        steps,
        seed,
        use_all,
        yolo,
        unlabelled or [],
        labels,
    )
    with _progress() as progress:
        data, scores = train_detector(recipe, Files(), progress)
    _write(path, data)
    show_precision("Held out of", scores)
    say(f"Use it with --detector {path}")


@train.command()
def elements(
    store: StoreArgument,
    file: Annotated[str, option("The ONNX file to write.", None, "FILE", "--out")],
    steps: Annotated[int, option("By default 5,000.", None, "N")] = 5000,
    batch: Annotated[int, option("Screenfuls in each step; by default 1.", None, "N")] = 1,
    seed: Annotated[int, option("By default 0.", None, "N")] = 0,
) -> None:
    """Train the detector of elements in pictures, on the captures of pages runs."""
    path = _check(file, steps, needs_torch=True)
    from gazeline.store.reading import existing_store
    from gazeline.training.elements import train_elements
    from gazeline.training.elements.screens import read_screens

    screens = read_screens(existing_store(store))
    with _progress() as progress:
        model, found, count = train_elements(screens, steps, max(1, batch), seed, progress)
    _write(path, model)
    say(f"It finds {found:.1%} of the top ten elements on {counted(count, 'held-out screenful')}.")


def _check(file: str, steps: int | None, needs_torch: bool, flag: str = "--out") -> Path:
    """Name what is wrong before the training, and not after it."""
    path = Path(file).resolve()
    if path.suffix != ".onnx" or not os.access(path.parent, os.W_OK):
        raise InputError(
            f"{flag} must end in .onnx and lie in a folder that you can write, unlike {file}."
        )
    refuse_foreign(path, _is_own_model)
    if steps is not None and steps < 1:
        raise InputError("--steps must be above 0.")
    if needs_torch and not (all(map(find_spec, ("torch", "timm", "transformers")))):
        raise GazelineError(
            "Training needs PyTorch, timm and Transformers. In a checkout: pip install '.[train]'"
        )
    return path


@contextmanager
def _progress() -> Iterator[Progress]:
    import rich.progress

    with rich.progress.Progress(console=err, disable=not err.is_terminal) as bar:

        def progress(name: str, total: int) -> Callable[[], None]:
            task = bar.add_task(name, total=total)
            if bar.disable:
                err.print(name, style="dim")
            return lambda: bar.advance(task)

        yield progress


def _write(path: Path, model: bytes) -> None:
    import onnx

    marked = onnx.load_from_string(model)
    marked.producer_name = PRODUCER
    write_output(path, marked.SerializeToString(), _is_own_model)


def _is_own_model(data: bytes) -> bool:
    import onnx
    from google.protobuf.message import DecodeError

    from gazeline.saliency.network import CARD_KEY

    try:
        model = onnx.load_from_string(data)
    except DecodeError:
        return False
    return model.producer_name == PRODUCER or any(
        prop.key == CARD_KEY for prop in model.metadata_props
    )


def _examples(location: str, run_ids: list[str] | None) -> dict[str, list[Example]]:
    from gazeline.store.reading import existing_store, finished_run, latest_run
    from gazeline.training.saliency.examples import read_examples

    store, by_run = existing_store(location), {}
    for run in [finished_run(store, run_id, "gaze") for run_id in run_ids or ()] or [
        latest_run(store, "gaze")
    ]:
        settings = json.loads((run.record() or {})["settings"])
        by_run[run.id] = list(read_examples(run, settings["sigma_px"]))
        if not by_run[run.id]:
            raise InputError(
                f"Run {run.id} has no pictures with fixations. Run gaze with --stimuli."
            )
    return by_run


def _show_scores(scores: list[Score], by_run: dict[str, list[Example]]) -> None:
    from rich.table import Table

    table = Table("Run", "Model", "Held out", "NSS", "CC", box=None, header_style="dim")
    for run_id, examples in by_run.items():
        for model in dict.fromkeys(score.model for score in scores):
            ids = set(map(id, examples))
            if own := [
                score for score in scores if score.model == model and id(score.example) in ids
            ]:
                means = (
                    statistics.mean(getattr(score, name) for score in own) for name in ("nss", "cc")
                )
                table.add_row(
                    run_id, plain(model), str(len(own)), *(f"{mean:.3f}" for mean in means)
                )
    out.print(table)
