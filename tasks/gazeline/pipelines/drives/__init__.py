"""The `drives` pipeline: open each drive, detect and score each segment, track, join gaze."""

from gazeline.pipelines.drives import closing, opening, segments
from gazeline.pipelines.drives.conclusions import conclude
from gazeline.pipelines.drives.report import render_report
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.sources import plan_drives
from gazeline.pipelines.pipeline import Pipeline, Round

PIPELINE = Pipeline(
    name="drives",
    settings=DrivesSettings,
    rounds=(
        Round(
            ("drive to open", "drives to open"), plan_drives, opening.prepare, opening.failure_rows
        ),
        Round(
            ("segment", "segments"), segments.plan_segments, segments.prepare, opening.failure_rows
        ),
        Round(
            ("drive to track", "drives to track"),
            closing.plan_closing,
            closing.prepare,
            opening.failure_rows,
        ),
    ),
    report=render_report,
    conclude=conclude,
)
