"""The `drives` pipeline: probe each drive, detect and score each segment, track, join gaze."""

from gazeline.engine.pipeline import Pipeline

PIPELINE = Pipeline(
    package=__name__,
    summary="Find the billboards of a drive, say which draw the eye, and check that against gaze.",
    sources="Videos, recordings of glasses or folders of frames.",
    round_names=("probing", "segments", "tracking"),
    main_tables=("frames", "billboards", "billboard_tracks"),
)
