"""The tables of what was recorded: recordings, their trials, and the eye's events."""

import pyarrow as pa

from gazeline.store.tables.declaration import INT, LONG, REAL, RUN_ID, TEXT, Column, Table, optional

RECORDING_ID = Column("recording_id", TEXT, "The same in every run for one file and recording.")
TRIAL_INDEX = Column("trial_index", INT, "The trial's place in its recording, from 1.")
PARTICIPANT = optional("participant", TEXT, "As the export names them.")
_RECORDING = Column("recording", TEXT, "Its name in the export, else its participant's or file's.")
_STIMULUS = optional("stimulus", TEXT, "Its name in `stimuli`.")
_UNITS = "`px`, `fraction`, `deg`, EyeLink's `href`, or `unknown`"
_TIMES = (
    optional("start_ms", REAL, "On the recording's clock.", "ms"),
    optional("end_ms", REAL, "On the recording's clock.", "ms"),
    optional("duration_ms", REAL, "From start to end.", "ms"),
)
_QUALITY = (
    Column("samples", LONG, "How many samples it has, with and without gaze."),
    optional("duration_ms", REAL, "The time that its samples or fixations span.", "ms"),
    optional("loss", REAL, "The share of samples without gaze."),
    Column("fixations", LONG, "How many rows it has in `fixations`."),
    optional("excluded", TEXT, "Why it is left out of the analyses, if it is."),
)

RECORDINGS = Table(
    "recordings",
    "One row for each recording in the exports, with its quality.",
    ("run_id", "recording_id"),
    (
        RUN_ID,
        RECORDING_ID,
        _RECORDING,
        PARTICIPANT,
        Column("file", TEXT, "The export, as given."),
        Column("format", TEXT, "The format that it was recognised as."),
        Column("unit", TEXT, f"The unit of its gaze: {_UNITS}."),
        Column("detector", TEXT, "What found its fixations. `vendor` means the export's own."),
        Column("trials", INT, "How many rows it has in `trials`."),
        *_QUALITY,
        optional("rate_hz", REAL, "The rate that its timestamps show.", "Hz"),
        optional(
            "declared_rate_hz", REAL, "The rate that the export states. It is not used.", "Hz"
        ),
        optional(
            "precision", REAL, "RMS distance between samples in the median fixation, in `unit`."
        ),
        optional("precision_deg", REAL, "The same in degrees, where the geometry is known.", "deg"),
        Column("repeated_times", LONG, "Samples with the timestamp of the one before."),
        Column("backward_times", LONG, "Samples that came out of order."),
        Column("clock_origin_ns", LONG, "What was taken off a clock that counts from 1970.", "ns"),
        Column("notes", pa.list_(TEXT), "What had to be assumed or left out in reading its file."),
    ),
)

TRIALS = Table(
    "trials",
    "One row for each unbroken viewing of one stimulus.",
    ("run_id", "recording_id", "trial_index"),
    (
        RUN_ID,
        RECORDING_ID,
        TRIAL_INDEX,
        PARTICIPANT,
        optional("trial", TEXT, "Its name in the export."),
        _STIMULUS,
        optional("onset_ms", REAL, "When the stimulus appeared, else the trial's start.", "ms"),
        *_QUALITY,
    ),
)

FIXATIONS = Table(
    "fixations",
    "One row for each fixation, whether or not it is analysed.",
    ("run_id", "recording_id", "trial_index", "fixation"),
    (
        RUN_ID,
        RECORDING_ID,
        _RECORDING,
        PARTICIPANT,
        TRIAL_INDEX,
        optional("trial", TEXT, "The trial's name in the export."),
        _STIMULUS,
        Column("fixation", INT, "Its place in the trial, from 1."),
        *_TIMES,
        optional("since_onset_ms", REAL, "Its start, counted from the trial's onset.", "ms"),
        optional(
            "x", REAL, "From the stimulus's left edge if it was placed on one, else as recorded."
        ),
        optional("y", REAL, "From the stimulus's top edge, likewise."),
        Column("unit", TEXT, f"The unit of `x` and `y`: {_UNITS}."),
        optional("recorded_x", REAL, "On the screen or in the scene camera, from the left."),
        optional("recorded_y", REAL, "Likewise, from the top."),
        optional("on_stimulus", pa.bool_(), "Whether it lies on the picture, where there is one."),
        Column("included", pa.bool_(), "Its trial is not excluded, and it is in the time window."),
    ),
)

SACCADES = Table(
    "saccades",
    "One row for each movement between two fixations, in the recorded coordinates.",
    ("run_id", "recording_id", "trial_index", "saccade"),
    (
        RUN_ID,
        RECORDING_ID,
        TRIAL_INDEX,
        Column("saccade", INT, "Its place in the trial, from 1."),
        *_TIMES,
        optional("x", REAL, "Where it starts, from the left."),
        optional("y", REAL, "Where it starts, from the top."),
        optional("end_x", REAL, "Where it ends, from the left."),
        optional("end_y", REAL, "Where it ends, from the top."),
        optional("amplitude_deg", REAL, "Its length, where the geometry is known.", "deg"),
    ),
)

BLINKS = Table(
    "blinks",
    "One row for each loss of gaze of 50 to 1,000 ms, or for each blink that the vendor marks.",
    ("run_id", "recording_id", "trial_index", "blink"),
    (
        RUN_ID,
        RECORDING_ID,
        TRIAL_INDEX,
        Column("blink", INT, "Its place in the trial, from 1."),
        *_TIMES,
    ),
)
