"""The tables of the `drives` pipeline."""

import pyarrow as pa

from gazeline.pipelines.gaze import tables as gaze_tables
from gazeline.store.table import (
    INT,
    REAL,
    TEXT,
    Column,
    file_column,
    optional,
    table,
)

_FLAG = pa.bool_()
_DRIVE = Column("drive", TEXT, "The video, recording or folder, as given.")
_FRAME = Column("frame", INT, "Its place among all the drive's frames, from 0.")
_TIME = optional(
    "time_s", REAL, "From the first frame, by its own timestamp. Null for stills.", "s"
)
_TRACK = Column("track_id", INT, "The board within its drive, from 1.")
_BOARD = optional("board", TEXT, "The user's id for it across drives.")
_THRESHOLD = optional(
    "threshold", REAL, "The model's, or the user's. Null for an uncalibrated model."
)

DRIVES = table(
    "drives",
    "One row for each video, recording or folder that could be opened.",
    ("drive",),
    _DRIVE,
    Column("kind", TEXT, "`video`, `frames` for a folder with `fps`, or `stills`."),
    Column("frames", INT, "How many rows it has in `frames`."),
    optional("duration_s", REAL, "From its first frame to the end of its last.", "s"),
    Column("boards", INT, "How many rows it has in `billboard_tracks`."),
    Column("viewers", INT, "How many people's gaze it has."),
    Column("detector", TEXT, "The detector and its version, or `given` for the user's boxes."),
    Column("field_of_view_deg", REAL, "The camera's, from which all angles follow.", "deg"),
    Column("notes", pa.list_(TEXT), "What had to be assumed or left out."),
    file_column("video_path", "The annotated clip, with `--video`."),
)

FRAMES = table(
    "frames",
    "One row for each frame that was processed.",
    ("drive", "frame"),
    _DRIVE,
    _FRAME,
    _TIME,
    optional("file", TEXT, "The picture's name in its folder."),
    Column("width", INT, "Upright.", "px"),
    Column("height", INT, "Upright.", "px"),
    Column("billboards", INT, "How many boards are in it."),
    optional("gaze_x", REAL, "Where its one viewer looked, from the left.", "px"),
    optional("gaze_y", REAL, "Likewise, from the top.", "px"),
)

BILLBOARDS = table(
    "billboards",
    "One row for each board in each frame, and for each saliency model.",
    ("drive", "frame", "track_id", "model"),
    _DRIVE,
    _FRAME,
    _TIME,
    optional("file", TEXT, "As in `frames`."),
    _TRACK,
    Column("x", REAL, "The box's left edge.", "px"),
    Column("y", REAL, "Its top edge.", "px"),
    Column("width", REAL, "Its width.", "px"),
    Column("height", REAL, "Its height.", "px"),
    Column("confidence", REAL, "The detector's, 0 to 1."),
    Column("width_deg", REAL, "Its apparent width.", "deg"),
    Column("eccentricity_deg", REAL, "From the picture's centre to the box's.", "deg"),
    Column("model", TEXT, "The saliency model."),
    Column("mean_saliency", REAL, "The mean in the box of the map scaled from 0 to 1."),
    Column("attention_share", REAL, "The share of the frame's attention in the box."),
    _THRESHOLD,
    optional("significant", _FLAG, "Whether `mean_saliency` exceeds the threshold."),
    optional("fixated", _FLAG, "Whether anybody looked at it then. Null without gaze."),
)

BILLBOARD_TRACKS = table(
    "billboard_tracks",
    "One row for each board of each drive. On stills, each box is a board of its own.",
    ("drive", "track_id"),
    _DRIVE,
    _TRACK,
    _BOARD,
    Column("frames", INT, "How many frames have its box."),
    optional("start_s", REAL, "When it is first seen.", "s"),
    optional("end_s", REAL, "The end of the last frame that has it.", "s"),
    optional("time_in_view_s", REAL, "From start to end.", "s"),
    Column("max_area_share", REAL, "The most of the picture that it takes up."),
    Column("max_width_deg", REAL, "Its greatest apparent width.", "deg"),
    Column("min_eccentricity_deg", REAL, "The nearest that it comes to the centre.", "deg"),
    Column("mean_eccentricity_deg", REAL, "The mean over its frames.", "deg"),
    Column("side", TEXT, "`left`, `right` or `ahead`: where it is in the picture when last seen."),
    Column("model", TEXT, "The first saliency model, which the next six columns are by."),
    optional(
        "seen_probability",
        REAL,
        "The chance that a driver looks at it while it is in view, or on a still within 5 s.",
    ),
    Column("mean_saliency", REAL, "The mean over its frames."),
    Column("peak_attention_share", REAL, "The most over its frames."),
    optional("attention_s", REAL, "Its share of attention, added up over time.", "s"),
    _THRESHOLD,
    optional("significant", _FLAG, "Whether `mean_saliency` exceeds the threshold."),
    optional("viewers", INT, "Those whose gaze was measured while it was in view."),
    optional("viewers_looked", INT, "Those who looked at it. This and the next need gaze."),
    optional("measured_share", REAL, "Its share of the gaze meanwhile; on a still, of fixations."),
    optional("glances", INT, "Separate looks at it, of 100 ms or more."),
    optional("total_dwell_s", REAL, "Their time, added up.", "s"),
    optional("longest_dwell_s", REAL, "The longest of them.", "s"),
    optional("long_dwell", _FLAG, "Whether that is over 2 s."),
    Column("best_frame", INT, "The frame in which it is largest and whole."),
    file_column("crop_path", "The board in that frame, as JPEG."),
    file_column("frame_path", "That frame with its boxes and gaze, as JPEG."),
)

GLANCES = table(
    "glances",
    "One row for each measured look at a board in a video.",
    ("drive", "track_id", "viewer", "start_s"),
    _DRIVE,
    _TRACK,
    Column("viewer", TEXT, "The participant, or else the recording."),
    Column("start_s", REAL, "On the video's clock.", "s"),
    Column("end_s", REAL, "Likewise.", "s"),
)

BOARDS = table(
    "boards",
    "One row for each board that the user has named, over all drives of the run.",
    ("board",),
    Column("board", TEXT, "The user's id for it."),
    Column("drives", INT, "The drives that pass it."),
    Column("drivers", INT, "The viewers with gaze as they passed it, added up over drives."),
    Column("drivers_looked", INT, "Those who looked at it."),
    optional("share_looked", REAL, "Their share, 0 to 1."),
    optional("longest_dwell_s", REAL, "The longest look of any.", "s"),
)

FIXATIONS, METRICS = gaze_tables.FIXATIONS, gaze_tables.METRICS
