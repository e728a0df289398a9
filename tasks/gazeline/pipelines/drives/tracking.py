"""The third round: link a drive's boxes into boards, join the gaze, and draw."""

import polars as pl
from polars import col

from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Plan, Request, Round, in_batches
from gazeline.errors import ItemError
from gazeline.pipelines.drives.aggregates import VIEWERS, aggregate
from gazeline.pipelines.drives.boards import BoardName, name_tracks, read_board_names
from gazeline.pipelines.drives.drive import Drive
from gazeline.pipelines.drives.items import TrackingItem
from gazeline.pipelines.drives.pictures import board_pictures, write_clip
from gazeline.pipelines.drives.probing import failure_rows
from gazeline.pipelines.drives.segments import BOXES, SCHEMAS, SCORES, SEEN
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS, DRIVES, FRAMES, GLANCES
from gazeline.pipelines.drives.thresholds import thresholds
from gazeline.pipelines.gaze.tables import METRICS
from gazeline.regions.files import stimulus_key
from gazeline.road.detector import load_detector
from gazeline.road.glances import TOLERANCE_DEG, join_gaze
from gazeline.road.labels import read_labels
from gazeline.road.tracking import link_tracks, summarise_tracks
from gazeline.store.content import ContentFiles
from gazeline.store.parts import Part, Rows
from gazeline.store.publish import read_parts
from gazeline.store.run import Run


def plan(request: Request[DrivesSettings]) -> Plan:
    segments = pl.DataFrame(request.run.in_round(1).plan_file().read())
    drives = segments.group_by("number", "drive", maintain_order=True).agg(batches="batch")
    return Plan(in_batches(drives, 1))


def prepare(request: Request[DrivesSettings]) -> tuple[dict[str, float | None], list[BoardName]]:
    store, settings = request.run.store, request.settings
    drives = request.run.in_round(0).plan_file().read(["drive"])["drive"].to_pylist()
    return thresholds(store, settings), read_board_names(store.files, settings.boards, drives)


class Tracker(Processor[TrackingItem]):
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

    def process(self, item: TrackingItem, timer: StageTimer) -> Rows:
        drive = Drive.staged(self._run, item.number)
        with timer.stage("track"):
            staged = self._staged(item)
            frames = staged[SEEN].drop("problem").join(drive.frames, "frame", maintain_order="left")
            scored = staged[BOXES].with_columns(
                threshold=col("model").replace_strict(self._limits, return_dtype=pl.Float64)
            )
            scored = scored.with_columns(significant=col("mean_saliency") > col("threshold"))
            first = scored.filter(model=next(iter(self._limits)))
            boxes = link_tracks(frames, drive.frames["lasts_s"], first, bool(self._labelled))
            boxes = boxes.with_columns(**drive.camera.angles())
        with timer.stage("gaze"):
            given = self._settings.tolerance_deg
            tolerance_deg = TOLERANCE_DEG * drive.is_timed if given is None else given
            boxes, glances, viewers = join_gaze(
                boxes, drive.gaze, drive.camera, tolerance_deg, drive.is_timed
            )
            named, unmatched = name_tracks(
                [name for name in self._names if name.drive == drive.name], boxes
            )
            board = col("track_id").replace_strict(named, default=None, return_dtype=pl.String)
            tracks = summarise_tracks(boxes, glances, viewers).with_columns(board=board)
        with timer.stage("draw"):
            pictures = board_pictures(self._run, self._files, drive, boxes, tracks)
            video_path = None
            if self._settings.video and drive.is_timed and len(frames):
                video_path = f"{self._run.report_folder}/drive-{item.number + 1}.mp4"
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
                *(f"No track was found for the board {board_id}." for board_id in unmatched),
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
            table.name: table.select(own).with_columns(drive=pl.lit(drive.name))
            for table, own in tables.items()
        }
        rows[METRICS.name] = _metric_rows(drive, staged[SCORES])
        rows[VIEWERS] = viewers.select(
            "viewer", "looked", board=board, drive=pl.lit(drive.name)
        ).drop_nulls("board")
        if problem := self._problem(drive, frames, staged[SEEN]["problem"].drop_nulls().to_list()):
            rows |= failure_rows(item, "decode", ItemError("bad_input", problem))
        return rows

    def _staged(self, item: TrackingItem) -> dict[str, pl.DataFrame]:
        tables = Part.merge(read_parts(self._run.in_round(1), SCHEMAS, item.batches)).tables
        return {
            name: pl.DataFrame(tables[name]) if name in tables else pl.DataFrame(schema=schema)
            for name, schema in SCHEMAS.items()
        }

    def _problem(self, drive: Drive, frames: pl.DataFrame, unreadable: list[str]) -> str | None:
        """What keeps the drive from being whole. Its good frames are published all the same."""
        problems = [*filter(None, [drive.timeline and drive.timeline.damage]), *unreadable[:5]]
        if missing := len(drive.frames) - len(frames):
            problems.append(f"{missing:,} of its {len(drive.frames):,} frames could not be read.")
        if self._labelled and not any(
            drive.label_key(frame) in self._labelled for frame in drive.frames["frame"]
        ):
            problems.append(
                f"No boxes are for it. Its first frame's would be named {drive.label_key(0)}."
            )
        return " ".join(map(str, problems)) or None


def _frame_rows(drive: Drive, frames: pl.DataFrame, boxes: pl.DataFrame) -> pl.DataFrame:
    counts = boxes.group_by("frame").agg(billboards=pl.len())
    has_one_viewer = drive.is_timed and drive.gaze["viewer"].n_unique() == 1
    own = drive.gaze if has_one_viewer else drive.gaze.clear()
    gaze = own.group_by("frame").agg(gaze_x=col("x").mean(), gaze_y=col("y").mean())
    joined = frames.join(counts, "frame", "left", maintain_order="left").join(
        gaze, "frame", "left", maintain_order="left"
    )
    return joined.with_columns(col("billboards").fill_null(0))


def _metric_rows(drive: Drive, scores: pl.DataFrame) -> pl.DataFrame:
    """A still is a stimulus, and so is a whole video, with the mean of its frames."""
    is_picture = len(drive.frames) == 1 and stimulus_key(drive.name) == drive.label_key(0)
    name = pl.lit(drive.name)
    stimulus = name if drive.is_timed or is_picture else pl.format("{}/{}", name, "file")
    framed = scores.join(drive.frames["frame", "file"], "frame", maintain_order="left")
    means = framed.group_by(stimulus.alias("stimulus"), "model", maintain_order=True).agg(
        col("auc_judd", "nss").mean(), col("in_training").any().cast(pl.Int32), stimuli=1
    )
    index = ["stimulus", "model", "in_training", "stimuli"]
    return means.unpivot(["auc_judd", "nss"], index=index, variable_name="metric")


NOUNS = "drive to track", "drives to track"
ROUND = Round(NOUNS, TrackingItem, plan, Tracker, failure_rows, prepare, aggregate)
