"""The `gaze` pipeline: read and detect by file, shuffle, then assign and evaluate by stimulus."""

from gazeline.engine.pipeline import Pipeline

PIPELINE = Pipeline(
    package=__name__,
    summary="Read eye-tracker exports, find fixations, and hold saliency models against them.",
    sources="Exports, or folders of them.",
    round_names=("files", "shuffle", "stimuli"),
    main_tables=("recordings", "fixations", "region_gaze", "metrics"),
)
