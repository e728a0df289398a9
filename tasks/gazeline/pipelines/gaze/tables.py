"""The tables of the `gaze` pipeline: what was recorded, and how well it was predicted."""

import pyarrow as pa

from gazeline.store.table import (
    INT,
    LONG,
    REAL,
    TEXT,
    Column,
    file_column,
    optional,
    table,
)

RECORDING_ID = Column("recording_id", TEXT, "The same in every run for one file and recording.")
TRIAL_INDEX = Column("trial_index", INT, "The trial's place in its recording, from 1.")
PARTICIPANT = optional("participant", TEXT, "As the export names them, or its path.")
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

RECORDINGS = table(
    "recordings",
    "One row for each recording in the exports, with its quality.",
    ("recording_id",),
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
    optional("declared_rate_hz", REAL, "The rate that the export states. It is not used.", "Hz"),
    optional("precision", REAL, "RMS distance between samples in the median fixation, in `unit`."),
    optional("precision_deg", REAL, "The same in degrees, where the geometry is known.", "deg"),
    Column("repeated_times", LONG, "Samples with the timestamp of the one before."),
    Column("backward_times", LONG, "Samples that came out of order."),
    Column("clock_origin_ns", LONG, "What was taken off a clock that counts from 1970.", "ns"),
    Column("notes", pa.list_(TEXT), "What had to be assumed or left out in reading its file."),
)

TRIALS = table(
    "trials",
    "One row for each unbroken viewing of one stimulus.",
    ("recording_id", "trial_index"),
    RECORDING_ID,
    TRIAL_INDEX,
    PARTICIPANT,
    optional("trial", TEXT, "Its name in the export."),
    _STIMULUS,
    optional("onset_ms", REAL, "When the stimulus appeared, else the trial's start.", "ms"),
    *_QUALITY,
)

TRIAL_VARIABLES = table(
    "trial_variables",
    "One row for each variable of each trial, from the export or the table of participants.",
    ("recording_id", "trial_index", "name"),
    RECORDING_ID,
    TRIAL_INDEX,
    Column("name", TEXT, "As the export or the table has it."),
    Column("value", TEXT, "Likewise."),
)

MESSAGES = table(
    "messages",
    "One row for each message within a trial.",
    ("recording_id", "trial_index", "message"),
    RECORDING_ID,
    TRIAL_INDEX,
    Column("message", INT, "Its place in the trial, from 1."),
    Column("time_ms", REAL, "On the recording's clock.", "ms"),
    Column("text", TEXT, "Without any offset of time."),
)

FIXATIONS = table(
    "fixations",
    "One row for each fixation, whether or not it is analysed.",
    ("recording_id", "trial_index", "fixation"),
    RECORDING_ID,
    _RECORDING,
    PARTICIPANT,
    TRIAL_INDEX,
    optional("trial", TEXT, "The trial's name in the export."),
    _STIMULUS,
    Column("fixation", INT, "Its place in the trial, from 1."),
    *_TIMES,
    optional("since_onset_ms", REAL, "Its start, counted from the trial's onset.", "ms"),
    optional("x", REAL, "From the stimulus's left edge if it was placed on one, else as recorded."),
    optional("y", REAL, "From the stimulus's top edge, likewise."),
    Column("unit", TEXT, f"The unit of `x` and `y`: {_UNITS}."),
    optional("recorded_x", REAL, "On the screen or in the scene camera, from the left."),
    optional("recorded_y", REAL, "Likewise, from the top."),
    optional("on_stimulus", pa.bool_(), "Whether it lies on the picture, where there is one."),
    Column("included", pa.bool_(), "Its trial is not excluded, and it is in the time window."),
    optional("pupil", REAL, "The mean size of the pupil in its samples, in the vendor's unit."),
)

SACCADES = table(
    "saccades",
    "One row for each movement between two fixations, in the recorded coordinates.",
    ("recording_id", "trial_index", "saccade"),
    RECORDING_ID,
    TRIAL_INDEX,
    Column("saccade", INT, "Its place in the trial, from 1."),
    *_TIMES,
    optional("x", REAL, "Where it starts, from the left."),
    optional("y", REAL, "Where it starts, from the top."),
    optional("end_x", REAL, "Where it ends, from the left."),
    optional("end_y", REAL, "Where it ends, from the top."),
    optional("amplitude_deg", REAL, "Its length, where the geometry is known.", "deg"),
)

BLINKS = table(
    "blinks",
    "One row for each loss of gaze of 50 to 1,000 ms, or for each blink that the vendor marks.",
    ("recording_id", "trial_index", "blink"),
    RECORDING_ID,
    TRIAL_INDEX,
    Column("blink", INT, "Its place in the trial, from 1."),
    *_TIMES,
)

_STIMULUS_NAME = Column(
    "stimulus", TEXT, "The picture's name or the page's URL, else the export's name."
)
_REGION = Column("region", TEXT, "The box's name, or the element's selector.")
_MODEL = Column(
    "model", TEXT, "The model or folder of maps. `fitted_prior` and `human` are baselines."
)

STIMULI = table(
    "stimuli",
    "One row for each stimulus that the exports name, when pictures or regions are given.",
    ("stimulus",),
    _STIMULUS_NAME,
    Column("status", TEXT, "`ok`, `no_picture`, or the kind of failure."),
    optional("page_id", TEXT, "The page in the `pages` run, if it is one."),
    optional("width", INT, "The picture's width.", "px"),
    optional("height", INT, "The picture's height.", "px"),
    optional("viewers", INT, "The participants, or else recordings, that are not excluded."),
    optional("fixations", LONG, "The included fixations that lie on it."),
    optional("fixations_off_image", LONG, "The included fixations that do not. They are left out."),
    file_column("picture_path", "A copy of the picture."),
    file_column("heatmap_path", "Measured attention, as JPEG."),
    file_column("comparison_path", "Heat maps and scanpaths, measured beside predicted, as JPEG."),
)

REGION_GAZE = table(
    "region_gaze",
    "One row for each region of each stimulus, over all included trials.",
    ("stimulus", "region"),
    _STIMULUS_NAME,
    _REGION,
    Column("x", REAL, "The box's left edge on the stimulus.", "px"),
    Column("y", REAL, "Its top edge.", "px"),
    Column("width", REAL, "Its width.", "px"),
    Column("height", REAL, "Its height.", "px"),
    Column("fixation_count", LONG, "The fixations in it."),
    optional("fixation_share", REAL, "Their share of the stimulus's fixations."),
    optional("dwell_ms", REAL, "Their time, added up, within the time window.", "ms"),
    optional("mean_dwell_ms", REAL, "The same for one trial, over all trials.", "ms"),
    optional(
        "time_to_first_fixation_ms", REAL, "From onset; the mean of the trials with one.", "ms"
    ),
    Column("revisits", LONG, "Returns to it after looking elsewhere, added up."),
    Column("viewers", INT, "Those of the stimulus whose trials have it."),
    Column("viewers_looked", INT, "Those with a fixation in it."),
    optional("share_looked", REAL, "Their share, 0 to 1."),
    optional("predicted_share", REAL, "The first model's attention in it, 0 to 1."),
    optional("predicted_rank", INT, "By the first model, or as the `pages` run ranked it."),
    optional("seen_probability", REAL, "From `predicted_share`: the chance of a look within 5 s."),
    optional("text", TEXT, "For an element of a page, its text."),
)

PREDICTIONS = table(
    "predictions",
    "One row for each stimulus that has fixations, and each model.",
    ("stimulus", "model"),
    _STIMULUS_NAME,
    Column("model", TEXT, "The model or folder of maps."),
    file_column("comparison_path", "As in `stimuli`, with this model alone."),
)

REGION_PREDICTIONS = table(
    "region_predictions",
    "One row for each region of each stimulus, and each model.",
    ("stimulus", "region", "model"),
    _STIMULUS_NAME,
    _REGION,
    Column("model", TEXT, "The model or folder of maps."),
    optional("predicted_share", REAL, "Its attention in the region. Null for one that moves."),
    optional("seen_probability", REAL, "From that: the chance of a look within 5 s."),
)

REGION_TRIALS = table(
    "region_trials",
    "One row for each region and included trial, also where nobody looked.",
    ("recording_id", "trial_index", "region"),
    RECORDING_ID,
    TRIAL_INDEX,
    PARTICIPANT,
    _STIMULUS_NAME,
    _REGION,
    Column("fixation_count", INT, "The fixations in it."),
    optional("dwell_ms", REAL, "Their time, within the time window.", "ms"),
    optional("time_to_first_fixation_ms", REAL, "From onset; 0 if the eye was there.", "ms"),
    Column("revisits", INT, "Returns to it after looking elsewhere."),
    optional("first_fixation_ms", REAL, "The first fixation in it, within the time window.", "ms"),
    optional("first_pass_ms", REAL, "The dwell from entering it to first leaving it.", "ms"),
)

REGION_TRANSITIONS = table(
    "region_transitions",
    "One row for each included trial, and each pair of regions between which its gaze moved.",
    ("recording_id", "trial_index", "from_region", "to_region"),
    RECORDING_ID,
    TRIAL_INDEX,
    PARTICIPANT,
    _STIMULUS_NAME,
    Column("from_region", TEXT, "Where regions overlap, the smallest."),
    Column("to_region", TEXT, "The next that has a fixation."),
    Column("count", INT, "How often."),
)

_BIN = Column("bin_start_ms", REAL, "From the trial's onset.", "ms")

REGION_BINS = table(
    "region_bins",
    "With `bin_ms`: one row for each region, included trial and bin, up to its last fixation.",
    ("recording_id", "trial_index", "region", "bin_start_ms"),
    RECORDING_ID,
    TRIAL_INDEX,
    PARTICIPANT,
    _STIMULUS_NAME,
    _REGION,
    _BIN,
    Column("dwell_ms", REAL, "The time in the bin for which it was fixated.", "ms"),
    Column("share", REAL, "That time's share of the bin."),
)

_MEASURE = Column("measure", TEXT, "A column of `region_trials`.")
_INTERVAL = (
    optional("low", REAL, "The lower end of its 95% interval, by Student's t over participants."),
    optional("high", REAL, "The upper end."),
)

REGION_GROUPS = table(
    "region_groups",
    "With `by`: one row for each region's name, measure and group, over all stimuli.",
    ("region", "measure", "group"),
    _REGION,
    _MEASURE,
    Column("group", TEXT, "A value of the variable."),
    Column("participants", INT, "Those with a value for the measure in this group."),
    Column("mean", REAL, "The mean of their means over trials."),
    *_INTERVAL,
)

TIME_COURSES = table(
    "time_courses",
    "With `bin_ms`: one row for each region's name, group and bin, over all stimuli.",
    ("region", "group", "bin_start_ms"),
    _REGION,
    Column("group", TEXT, "A value of the variable of `by`. Without that, `all`."),
    _BIN,
    Column("participants", INT, "Those with a trial that lasts so long."),
    Column("mean", REAL, "The mean of their mean `share`."),
    *_INTERVAL,
)

REGION_CONTRASTS = table(
    "region_contrasts",
    "With `by`: one row for each region's name, measure and pair of groups.",
    ("region", "measure", "group", "other_group"),
    _REGION,
    _MEASURE,
    Column("group", TEXT, "A value of the variable."),
    Column("other_group", TEXT, "The one that it is set against."),
    Column("test", TEXT, "`paired`, on those who are in both groups; `welch` if nobody is."),
    Column("participants", INT, "How many the test rests on."),
    Column("difference", REAL, "`group` minus `other_group`."),
    *_INTERVAL,
    optional("p", REAL, "Two-sided, and not corrected for the number of tests."),
)

FIXATION_REGIONS = table(
    "fixation_regions",
    "One row for each included fixation and each region that holds it.",
    ("recording_id", "trial_index", "fixation", "region"),
    RECORDING_ID,
    TRIAL_INDEX,
    Column("fixation", INT, "As in `fixations`."),
    _STIMULUS_NAME,
    _REGION,
)

METRICS = table(
    "metrics",
    "One row for each stimulus, model and metric, and one for each model and metric overall.",
    ("stimulus", "model", "metric"),
    optional("stimulus", TEXT, "As in `stimuli`. Null for the mean over all stimuli."),
    _MODEL,
    Column(
        "metric",
        TEXT,
        "`auc_judd`, `shuffled_auc`, `nss`, `cc`, `kl`, `sim` or `information_gain`. Drives "
        "add `accuracy`, `sensitivity`, `specificity`, `precision`, `share_rho`, and counts "
        "such as `true_positives`.",
    ),
    optional("value", REAL, "Null where it is not defined, as without fixations."),
    optional("low", REAL, "For a mean, the lower end of its 95% bootstrap interval."),
    optional("high", REAL, "The upper end."),
    Column("stimuli", INT, "How many stimuli the value rests on."),
    Column("in_training", INT, "How many of them the model was trained on, which flatters it."),
)

FIXATION_SALIENCY = table(
    "fixation_saliency",
    "Saliency at the first ten fixations, on maps scaled to 0-100 (Still and Masciocchi 2010).",
    ("stimulus", "model", "fixation"),
    _STIMULUS_NAME,
    _MODEL,
    Column("fixation", INT, "Its place among the trial's included fixations, 1 to 10."),
    Column("observed", REAL, "The mean over viewers, on this stimulus's map."),
    optional("shuffled", REAL, "The mean at the same places on all other stimuli's maps."),
    Column("fixations", INT, "How many fixations the means rest on."),
)

STATISTICS = table(
    "statistics",
    "One row for each test or figure of the papers' analyses.",
    ("analysis", "model", "term"),
    Column("analysis", TEXT, "`anova`, `pairwise`, `marked_in_top` or `looked_at_in_top`."),
    _MODEL,
    Column("term", TEXT, "The effect, the pair, or the cut-off, such as `top 3`."),
    Column("n", INT, "The stimuli, or for the last two analyses the viewers' choices."),
    optional("estimate", REAL, "A pair's difference, or the mean number of matches."),
    optional("ratio", REAL, "The share of the chosen regions that match."),
    optional("statistic", REAL, "F or t."),
    optional("df1", INT, "F's first degrees of freedom."),
    optional("df2", INT, "F's second, or those of t."),
    optional("mean_square_error", REAL, "F's denominator."),
    optional("p", REAL, "Uncorrected, and for t two-sided."),
    optional("p_holm", REAL, "Corrected within its family of pairs, by Holm's method."),
)
