"""`gazeline drives`."""

from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.terminal import counted, say

if TYPE_CHECKING:
    from gazeline.store.run import Run

NOTES_SHOWN = 5


def drives(
    out: options.Out,
    inputs: Annotated[
        list[str] | None,
        options.sources("INPUT...", "Videos, Glasses 3 recordings or folders of frames."),
    ] = None,
    fps: Annotated[
        float | None,
        option(
            "The rate of a folder's frames. Without it, they are stills.", "Frames", "N", "--fps"
        ),
    ] = None,
    max_fps: Annotated[
        float | None, option("Process at most so many a second.", "Frames", "N")
    ] = None,
    field_of_view: Annotated[
        float | None, option("The camera's, across; by default 90.", "Frames", "DEGREES")
    ] = None,
    video: Annotated[
        bool | None, option("Write an annotated clip of each drive.", "Frames")
    ] = None,
    detector: Annotated[
        str | None, option("An ONNX file, in place of ours.", "Billboards", "FILE")
    ] = None,
    confidence: Annotated[
        float | None, option("The least confidence of a box.", "Billboards", "SHARE")
    ] = None,
    boxes: Annotated[
        str | None, option("Your own YOLO, COCO or CSV boxes.", "Billboards", "PATH")
    ] = None,
    boards: Annotated[
        str | None, option("Ids for boards across drives.", "Billboards", "FILE")
    ] = None,
    model: Annotated[
        list[str] | None,
        option("A saliency model; by default road. Repeatable.", "Significance", "NAME"),
    ] = None,
    threshold: Annotated[
        float | None, option("In place of the model's stored one.", "Significance", "SHARE")
    ] = None,
    calibration_run: Annotated[
        str | None, option("Take thresholds from this run's billboards.", "Significance", "ID")
    ] = None,
    gaze: Annotated[
        str | None, option("Gaze in the pictures' coordinates.", "Gaze", "FILE")
    ] = None,
    gaze_offset: Annotated[
        float | None, option("Added to the gaze's clock to give the video's.", "Gaze", "SECONDS")
    ] = None,
    tolerance: Annotated[
        float | None, option("Gaze this near a board is on it; by default 0.", "Gaze", "DEGREES")
    ] = None,
    run_id: options.RunId = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
    max_failure_rate: options.MaxFailureRate = None,
) -> None:
    """Find the billboards of a drive, say which draw the eye, and check that against gaze."""
    flags = dict(locals())
    from gazeline.cli.running import run_pipeline

    units = {
        "field_of_view": "field_of_view_deg",
        "gaze_offset": "gaze_offset_s",
        "tolerance": "tolerance_deg",
    }
    run_pipeline("drives", flags.pop("inputs"), flags, _show_results, model="models", **units)


def _show_results(run: "Run", _: dict[str, Any]) -> None:
    from gazeline.cli.running import show_metrics
    from gazeline.pipelines.drives.summaries import FIGURES
    from gazeline.store.reading import read_rows
    from gazeline.store.tables.drives import DRIVES

    done = read_rows(run, DRIVES)
    notes = done["drive", "notes"].explode("notes", empty_as_null=False)
    for drive, note in notes.head(NOTES_SHOWN).rows():
        say(f"{drive}: {note}", "yellow")
    totals = (counted(int(done[f"{it}s"].sum()), it) for it in ("frame", "board"))
    say(f"{counted(len(done), 'drive')}: {', '.join(totals)}")
    if len(done.filter(done["frames"] > 1, kind="stills")):
        say(
            "Pictures were taken as unrelated stills. To track boards through them, give --fps.",
            "dim",
        )
    for path in done["video_path"].drop_nulls().head(NOTES_SHOWN):
        say(f"Clip: {run.store.path(path)}")
    show_metrics(run, FIGURES)
