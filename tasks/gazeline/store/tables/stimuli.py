"""The tables of what people looked at, and of how well that was predicted."""

from gazeline.store.tables.declaration import (
    INT,
    LONG,
    REAL,
    RUN_ID,
    TEXT,
    Column,
    Table,
    file_column,
    optional,
)
from gazeline.store.tables.gaze import PARTICIPANT, RECORDING_ID, TRIAL_INDEX

_STIMULUS = Column(
    "stimulus", TEXT, "The picture's name or the page's URL, else the export's name."
)
_REGION = Column("region", TEXT, "The box's name, or the element's selector.")
_MODEL = Column(
    "model", TEXT, "The model or folder of maps. `fitted_prior` and `human` are baselines."
)

STIMULI = Table(
    "stimuli",
    "One row for each stimulus that the exports name, when pictures or regions are given.",
    ("run_id", "stimulus"),
    (
        RUN_ID,
        _STIMULUS,
        Column("status", TEXT, "`ok`, `no_picture`, or the kind of failure."),
        optional("page_id", TEXT, "The page in the `pages` run, if it is one."),
        optional("width", INT, "The picture's width.", "px"),
        optional("height", INT, "The picture's height.", "px"),
        optional("viewers", INT, "The participants, or else recordings, that are not excluded."),
        optional("fixations", LONG, "The included fixations that lie on it."),
        optional(
            "fixations_off_image", LONG, "The included fixations that do not. They are left out."
        ),
        file_column("picture_path", "A copy of the picture."),
        file_column("heatmap_path", "Measured attention, as JPEG."),
        file_column(
            "comparison_path", "Heat maps and scanpaths, measured beside predicted, as JPEG."
        ),
    ),
)

REGION_GAZE = Table(
    "region_gaze",
    "One row for each region of each stimulus, over all included trials.",
    ("run_id", "stimulus", "region"),
    (
        RUN_ID,
        _STIMULUS,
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
        Column("viewers", INT, "The stimulus's viewers."),
        Column("viewers_looked", INT, "Those with a fixation in it."),
        optional("share_looked", REAL, "Their share, 0 to 1."),
        optional("predicted_share", REAL, "The first model's attention in it, 0 to 1."),
        optional("predicted_rank", INT, "By the first model, or as the `pages` run ranked it."),
    ),
)

REGION_TRIALS = Table(
    "region_trials",
    "One row for each region and included trial, also where nobody looked.",
    ("run_id", "recording_id", "trial_index", "region"),
    (
        RUN_ID,
        RECORDING_ID,
        TRIAL_INDEX,
        PARTICIPANT,
        _STIMULUS,
        _REGION,
        Column("fixation_count", INT, "The fixations in it."),
        optional("dwell_ms", REAL, "Their time, within the time window.", "ms"),
        optional("time_to_first_fixation_ms", REAL, "From onset; 0 if the eye was there.", "ms"),
        Column("revisits", INT, "Returns to it after looking elsewhere."),
    ),
)

FIXATION_REGIONS = Table(
    "fixation_regions",
    "One row for each included fixation and each region that holds it.",
    ("run_id", "recording_id", "trial_index", "fixation", "region"),
    (
        RUN_ID,
        RECORDING_ID,
        TRIAL_INDEX,
        Column("fixation", INT, "As in `fixations`."),
        _STIMULUS,
        _REGION,
    ),
)

METRICS = Table(
    "metrics",
    "One row for each stimulus, model and metric, and one for each model and metric overall.",
    ("run_id", "stimulus", "model", "metric"),
    (
        RUN_ID,
        optional("stimulus", TEXT, "As in `stimuli`. Null for the mean over all stimuli."),
        _MODEL,
        Column(
            "metric",
            TEXT,
            "`auc_judd`, `shuffled_auc`, `nss`, `cc`, `kl`, `sim` or `information_gain`. Drives "
            "add `accuracy`, `sensitivity`, `specificity`, `precision`, and counts such as "
            "`true_positives`.",
        ),
        optional("value", REAL, "Null where it is not defined, as without fixations."),
        optional("low", REAL, "For a mean, the lower end of its 95% bootstrap interval."),
        optional("high", REAL, "The upper end."),
        Column("stimuli", INT, "How many stimuli the value rests on."),
        Column("in_training", INT, "How many of them the model was trained on, which flatters it."),
    ),
)

FIXATION_SALIENCY = Table(
    "fixation_saliency",
    "Saliency at the first ten fixations, on maps scaled to 0-100 (Still and Masciocchi 2010).",
    ("run_id", "stimulus", "model", "fixation"),
    (
        RUN_ID,
        _STIMULUS,
        _MODEL,
        Column("fixation", INT, "Its place among the trial's included fixations, 1 to 10."),
        Column("observed", REAL, "The mean over viewers, on this stimulus's map."),
        optional("shuffled", REAL, "The mean at the same places on all other stimuli's maps."),
        Column("fixations", INT, "How many fixations the means rest on."),
    ),
)

STATISTICS = Table(
    "statistics",
    "One row for each test or figure of the papers' analyses.",
    ("run_id", "analysis", "model", "term"),
    (
        RUN_ID,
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
    ),
)
