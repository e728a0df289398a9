"""`gazeline detectors`."""

from typing import TYPE_CHECKING, Annotated

import typer

from gazeline.cli.options import option
from gazeline.terminal import out, plain

if TYPE_CHECKING:
    from gazeline.road.precision import Precision


def detectors(
    labelled: Annotated[
        str, typer.Argument(metavar="SET", help="Pictures with YOLO, COCO, Vistas or CSV labels.")
    ],
    detector: Annotated[
        list[str] | None, option("An ONNX file, or billboards for ours. Repeatable.", None, "FILE")
    ] = None,
    held_out: Annotated[
        bool, option("Only the pictures that training holds out.", None, None, "--held-out")
    ] = False,
) -> None:
    """Compare billboard detectors on a test set, by average precision and speed."""
    from gazeline.inputs.files import Files
    from gazeline.inputs.locations import absolute
    from gazeline.road import SHIPPED
    from gazeline.road.detector import load_detector
    from gazeline.road.labels import labelled_pictures
    from gazeline.road.precision import measure
    from gazeline.training.detector.scenes import split

    files = Files()
    pictures = labelled_pictures(files, absolute(labelled))
    chosen = split(pictures)[1] or pictures if held_out else pictures
    models = {name: load_detector(name, files) for name in detector or [SHIPPED]}
    show_precision("Detector", {name: measure(models[name], files, chosen) for name in models})


def show_precision(title: str, scores: dict[str, Precision]) -> None:
    from rich.table import Column, Table

    table = Table(Column(title, overflow="fold"), box=None, header_style="dim")
    for name in ("Pictures", "Boards", "AP@0.5", "AP@0.5:0.95", "Recall", "False a picture", "ms"):
        table.add_column(name, justify="right")
    for name, score in scores.items():
        shares = (
            "" if value is None else f"{value:.3f}"
            for value in (score.ap50, score.ap50_95, score.recall)
        )
        rest = f"{score.false_per_picture:.2f}", f"{score.milliseconds:.0f}"
        table.add_row(plain(name), str(score.pictures), str(score.boards), *shares, *rest)
    out.print(table)
