"""The `gaze` pipeline: read and detect by file, then assign and evaluate by stimulus."""

from gazeline.pipelines.gaze import files, stimuli
from gazeline.pipelines.gaze.conclusions import conclude
from gazeline.pipelines.gaze.plan_files import plan_files
from gazeline.pipelines.gaze.plan_stimuli import plan_stimuli
from gazeline.pipelines.gaze.report import render_report
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.pipeline import Pipeline, Round

PIPELINE = Pipeline(
    name="gaze",
    settings=GazeSettings,
    rounds=(
        Round(("file", "files"), plan_files, files.prepare, files.failure_rows),
        Round(("stimulus", "stimuli"), plan_stimuli, stimuli.prepare, stimuli.failure_rows),
    ),
    report=render_report,
    conclude=conclude,
)
