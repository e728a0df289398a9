"""`gazeline gaze`."""

from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.terminal import counted, say
from gazeline.errors import InputError

if TYPE_CHECKING:
    from gazeline.store.run import Run

NOTES_SHOWN = 5


def gaze(
    out: options.Out,
    files: Annotated[
        list[str] | None, options.sources("FILE...", "Exports, or folders of them.")
    ] = None,
    stimuli: Annotated[
        str | None, option("The pictures that were shown.", "Stimuli", "DIR")
    ] = None,
    pages_run: Annotated[
        str | None, option("Take pictures and regions from this pages run.", "Stimuli", "ID")
    ] = None,
    regions: Annotated[str | None, option("Boxes on the stimuli.", "Stimuli", "FILE")] = None,
    screen: Annotated[
        str | None,
        option(
            "1920x1080, or with size and distance in mm 1920x1080,531x299,650.", "Stimuli", "SIZE"
        ),
    ] = None,
    fit: Annotated[
        str | None,
        option("How pictures were shown: centre, contain, stretch or top_left.", "Stimuli", "HOW"),
    ] = None,
    detector: Annotated[
        str | None, option("adaptive (the default), ivt, idt or vendor.", "Fixations", "NAME")
    ] = None,
    from_s: Annotated[
        float | None,
        option("Analyse from this long after onset.", "Fixations", "SECONDS", "--from"),
    ] = None,
    to_s: Annotated[
        float | None, option("Analyse up to this long after onset.", "Fixations", "SECONDS", "--to")
    ] = None,
    max_loss: Annotated[
        float | None,
        option("Exclude trials that lost more of their samples.", "Fixations", "SHARE"),
    ] = None,
    model: Annotated[
        list[str] | None,
        option("A model to evaluate; by default web. Repeatable.", "Evaluation", "NAME"),
    ] = None,
    maps: Annotated[
        list[str] | None,
        option("Your own maps, named like the stimuli. Repeatable.", "Evaluation", "DIR"),
    ] = None,
    marks: Annotated[
        str | None, option("Points that people marked as striking.", "Evaluation", "FILE")
    ] = None,
    column: Annotated[
        list[str] | None,
        option("Name a column, as in x=PosX. Repeatable.", "Plain tables", "ROLE=NAME"),
    ] = None,
    time_unit: Annotated[str | None, option("s, ms, us or ns.", "Plain tables", "UNIT")] = None,
    unit: Annotated[
        str | None, option("px, fraction or deg.", "Plain tables", "UNIT", "--unit")
    ] = None,
    origin: Annotated[
        str | None, option("top_left, bottom_left or centre.", "Plain tables", "PLACE")
    ] = None,
    run_id: options.RunId = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
    max_failure_rate: options.MaxFailureRate = None,
) -> None:
    """Read eye-tracker exports, find fixations, and hold saliency models against them."""
    flags = dict(locals())
    from gazeline.cli.running import run_pipeline

    if wrong := [it for it in column or () if "=" not in it]:
        raise InputError(f"--column takes ROLE=NAME, such as x=PosX, and not {wrong[0]!r}.")
    flags["column"] = dict(it.split("=", 1) for it in column) if column else None
    run_pipeline("gaze", flags.pop("files"), flags, _show_results, model="models", column="columns")


def _show_results(run: "Run", _: dict[str, Any]) -> None:
    from gazeline.cli.running import show_metrics
    from gazeline.pipelines.gaze.summaries import METRIC_NAMES
    from gazeline.store.reading import read_rows
    from gazeline.store.tables.gaze import RECORDINGS
    from gazeline.store.tables.stimuli import STIMULI

    recordings = read_rows(run, RECORDINGS)
    notes = recordings.select("file", "notes").explode("notes", empty_as_null=False)
    for note, files in (
        notes.group_by("notes", maintain_order=True).agg("file").head(NOTES_SHOWN).rows()
    ):
        others = f" and {counted(len(set(files)) - 1, 'other')}" if len(set(files)) > 1 else ""
        say(f"{files[0]}{others}: {note}", "yellow")
    statuses = read_rows(run, STIMULI)["status"].to_list()
    if "ok" in statuses and (missing := statuses.count("no_picture")):
        say(f"No picture was found for {counted(missing, 'stimulus', 'stimuli')}.", "yellow")
    totals = (
        counted(int(recordings[f"{it}s"].sum()), it) for it in ("trial", "sample", "fixation")
    )
    say(f"{counted(len(recordings), 'recording')}: {', '.join(totals)}")
    show_metrics(run, METRIC_NAMES)
