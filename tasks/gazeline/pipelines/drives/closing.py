"""One drive on a worker, last: link its boxes into boards, join the gaze, and draw."""

import functools
from collections.abc import Callable

import polars as pl
from polars import col

from gazeline.engine.job import Processor, Stopwatch
from gazeline.errors import ItemError
from gazeline.pipelines.drives import tracks as tracking
from gazeline.pipelines.drives.boards import BoardName, name_tracks, read_board_names
from gazeline.pipelines.drives.drive import Drive
from gazeline.pipelines.drives.opening import failure_rows
from gazeline.pipelines.drives.pictures import board_pictures, write_clip
from gazeline.pipelines.drives.segments import BOXES, SCHEMAS, SCORES, SEEN
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.thresholds import thresholds
from gazeline.pipelines.pipeline import Plan, Request, in_batches
from gazeline.regions.files import stimulus_key
from gazeline.road.detector import load_detector
from gazeline.road.labels import read_labels
from gazeline.store.content import ContentFiles
from gazeline.store.parts import Part, Rows
from gazeline.store.publish import read_parts
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables.drives import BILLBOARD_TRACKS, BILLBOARDS, DRIVES, FRAMES, GLANCES
from gazeline.store.tables.stimuli import METRICS

VIEWERS = "_viewers"
"""For each named board and each viewer who passed it, whether they looked."""


def plan_closing(request: Request[DrivesSettings]) -> Plan:
    """Each drive's segments are consecutive batches of the round before."""
    segments = _items_of(request.run.in_round(1))
    if segments.is_empty():
        return Plan(in_batches(segments))
    batches = {"first_batch": col("batch").min(), "last_batch": col("batch").max()}
    return Plan(
        in_batches(segments.group_by("number", "drive", maintain_order=True).agg(**batches), 1)
    )


def prepare(request: Request[DrivesSettings], _: Manifest) -> Callable[[], Processor]:
    run, settings = request.run, request.settings
    names = read_board_names(
        run.store.files, settings.boards, _items_of(run.in_round(0))["drive"].to_list()
    )
    return functools.partial(Closer, run, settings, thresholds(run.store, settings), names)


def _items_of(run: Run) -> pl.DataFrame:
    batches = run.batches(run.planned())
    return pl.DataFrame(
        [item | {"batch": batch} for batch, items in batches for item in items],
        infer_schema_length=None,
    )


class Closer:
    def __init__(
        self,
        run: Run,
        settings: DrivesSettings,
        limits: dict[str, float | None],
        names: list[BoardName],
    ) -> None:
        self._run, self._settings, self._limits, self._names = run, settings, limits, names
        self._files, files = ContentFiles(run.store), run.store.files
        self._labelled = set(read_labels(files, settings.boxes)) if settings.boxes else None
        self._detector = (
            "given" if settings.boxes else load_detector(settings.detector, files).version
        )

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        drive = Drive.staged(self._run, item["number"])
        with watch.stage("track"):
            staged = self._staged(item)
            frames = staged[SEEN].drop("problem").join(drive.frames, "frame", maintain_order="left")
            scored = staged[BOXES].with_columns(
                threshold=col("model").replace_strict(self._limits, return_dtype=pl.Float64)
            )
            scored = scored.with_columns(significant=col("mean_saliency") > col("threshold"))
            boxes = tracking.tracked(
                drive, frames, scored.filter(model=next(iter(self._limits))), bool(self._labelled)
            )
            boxes = boxes.with_columns(**drive.camera.angles())
        with watch.stage("gaze"):
            boxes, glances, viewers = tracking.with_gaze(drive, boxes, self._settings.tolerance_deg)
            named, unmatched = name_tracks(
                [it for it in self._names if it.drive == drive.name], boxes
            )
            board = col("track_id").replace_strict(named, default=None, return_dtype=pl.String)
            tracks = tracking.summary(boxes, glances, viewers).with_columns(board=board)
        with watch.stage("draw"):
            pictures = board_pictures(self._run, self._files, drive, boxes, tracks)
            video_path = None
            if self._settings.video and drive.is_timed and len(frames):
                video_path = f"{self._run.report_folder}/drive-{item['number'] + 1}.mp4"
                write_clip(self._run, drive, boxes, video_path)
        facts = {
            "kind": "video" if drive.timeline else "frames" if drive.is_timed else "stills",
            "frames": len(frames),
            "duration_s": frames.select((col("time_s") + col("lasts_s")).max()).item(),
            "boards": len(tracks),
            "viewers": drive.gaze["viewer"].n_unique(),
            "detector": self._detector,
            "field_of_view_deg": drive.camera.field_of_view_deg,
            "notes": [
                *drive.notes,
                *(f"No track was found for the board {it}." for it in unmatched),
            ],
            "video_path": video_path,
        }
        of_any_model = boxes.drop(scored.columns[2:]).join(
            scored, ["frame", "box"], maintain_order="left_right"
        )
        tables = {
            DRIVES: pl.DataFrame([facts], schema_overrides={"notes": pl.List(pl.String)}),
            FRAMES: _frame_rows(drive, frames, boxes),
            BILLBOARDS: of_any_model,
            BILLBOARD_TRACKS: tracks.join(pictures, "track_id", "left", maintain_order="left"),
            GLANCES: glances,
        }
        rows = {
            table.name: table.select(it).with_columns(drive=pl.lit(drive.name))
            for table, it in tables.items()
        }
        rows[METRICS.name] = _metric_rows(drive, staged[SCORES])
        rows[VIEWERS] = viewers.select(
            "viewer", "looked", board=board, drive=pl.lit(drive.name)
        ).drop_nulls("board")
        if problem := self._problem(drive, frames, staged[SEEN]["problem"].drop_nulls().to_list()):
            rows |= failure_rows(item, "decode", ItemError("bad_input", problem))
        return rows

    def close(self) -> None:
        pass

    def _staged(self, item: Item) -> dict[str, pl.DataFrame]:
        batches = range(item["first_batch"], item["last_batch"] + 1)
        tables = Part.merge(read_parts(self._run.in_round(1), SCHEMAS, batches)).tables
        return {
            name: pl.DataFrame(tables[name]) if name in tables else pl.DataFrame(schema=it)
            for name, it in SCHEMAS.items()
        }

    def _problem(self, drive: Drive, frames: pl.DataFrame, unreadable: list[str]) -> str | None:
        """What keeps the drive from being whole. Its good frames are published all the same."""
        problems = [*filter(None, [drive.timeline and drive.timeline.damage]), *unreadable[:5]]
        if missing := len(drive.frames) - len(frames):
            problems.append(f"{missing:,} of its {len(drive.frames):,} frames could not be read.")
        if self._labelled and not any(
            drive.label_key(it) in self._labelled for it in drive.frames["frame"]
        ):
            problems.append(
                f"No boxes are for it. Its first frame's would be named {drive.label_key(0)}."
            )
        return " ".join(map(str, problems)) or None


def _frame_rows(drive: Drive, frames: pl.DataFrame, boxes: pl.DataFrame) -> pl.DataFrame:
    counts = boxes.group_by("frame").agg(billboards=pl.len())
    own = (
        drive.gaze
        if drive.is_timed and drive.gaze["viewer"].n_unique() == 1
        else drive.gaze.clear()
    )
    gaze = own.group_by("frame").agg(gaze_x=col("x").mean(), gaze_y=col("y").mean())
    joined = frames.join(counts, "frame", "left", maintain_order="left").join(
        gaze, "frame", "left", maintain_order="left"
    )
    return joined.with_columns(col("billboards").fill_null(0))


def _metric_rows(drive: Drive, scores: pl.DataFrame) -> pl.DataFrame:
    """A still is a stimulus, and so is a whole video, with the mean of its frames."""
    is_picture = len(drive.frames) == 1 and stimulus_key(drive.name) == drive.label_key(0)
    stimulus = (
        pl.lit(drive.name)
        if drive.is_timed or is_picture
        else pl.format("{}/{}", pl.lit(drive.name), "file")
    )
    return (
        scores.join(drive.frames["frame", "file"], "frame", maintain_order="left")
        .with_columns(stimulus=stimulus)
        .group_by("stimulus", "model", maintain_order=True)
        .agg(col("auc_judd", "nss").mean(), col("in_training").any().cast(pl.Int32), stimuli=1)
        .unpivot(
            ["auc_judd", "nss"],
            index=["stimulus", "model", "in_training", "stimuli"],
            variable_name="metric",
        )
    )
