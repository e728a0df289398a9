"""The tables of the `pages` pipeline."""

import pyarrow as pa

from gazeline.store.table import (
    INT,
    REAL,
    TEXT,
    TIME,
    Column,
    file_column,
    optional,
    table,
)

DISCOVER = "discover"
"""The stage of a failure that stands for a whole list of pages, such as a sitemap."""

_DRAWN = "as JPEG. Only for the report's pages, unless `pictures` is `all`."

PAGE_ID = Column("page_id", TEXT, "The same in every run for one URL, user, viewport and state.")
STATE = optional("state", TEXT, "For a capture of a journey, its name.")
SCREEN = Column("screen", INT, "The screenful, from 1. Only `--full-page` gives more than one.")


PAGES = table(
    "pages",
    "One row for each planned page and viewport, whether or not it could be captured.",
    ("page_id",),
    PAGE_ID,
    Column("url", TEXT, "The URL or file as given, without its secrets."),
    Column("viewport", TEXT, "The viewport's name, or `image` for a picture file."),
    Column("status", TEXT, "`ok`, or the kind of failure. `failures` has the cause."),
    optional("final_url", TEXT, "The address after redirects."),
    optional("http_status", INT, "The HTTP status of the last response."),
    optional("title", TEXT, "The page's title."),
    optional("language", TEXT, "The `lang` that the page declares."),
    optional("captured_at", TIME, "When the screenshot was taken."),
    optional("width", INT, "The screenshot's width.", "px"),
    optional("height", INT, "The screenshot's height.", "px"),
    optional("screen_height", INT, "The height of one screenful.", "px"),
    optional("screens", INT, "How many screenfuls the screenshot has."),
    optional("cookie_banner", TEXT, "`hidden`, `kept`, or `none` if none was found."),
    optional("notes", pa.list_(TEXT), "What was left out or given up on during the capture."),
    optional("browser", TEXT, "Chromium's version."),
    optional("model", TEXT, "The saliency model and its version."),
    optional("method", TEXT, "The scoring method."),
    file_column(
        "screenshot_path",
        "The screenshot: PNG, or JPEG if that is heavy. Of a failed page, what showed instead.",
    ),
    file_column("heatmap_path", f"The heat map, {_DRAWN}"),
    file_column("region_map_path", f"The region map, {_DRAWN}"),
    file_column("summary_map_path", f"The summary map, {_DRAWN}"),
    file_column("saliency_path", "The model's maps, one per screenful, as a NumPy `.npy` array."),
    file_column("html_path", "The rendered HTML without scripts or field values, gzipped."),
    file_column("capture_path", "The elements before scoring, which `--from-run` reads."),
    optional("compared_run_id", TEXT, "The run whose capture `element_changes` compares with."),
    file_column("change_map_path", "Both captures side by side, as JPEG, if any element changed."),
    optional("text", TEXT, "The text of the whole page."),
    optional("journey", TEXT, "For a capture of a journey, the journey's name."),
    STATE,
    optional("failed_requests", pa.list_(TEXT), "Up to 50, each with its kind, address and error."),
    optional("script_errors", pa.list_(TEXT), "Up to 50 that no script caught."),
    optional("template", TEXT, "The same for pages whose upper blocks are built alike."),
    optional("focus", REAL, "The share of the first screenful's attention on its best tenth."),
    optional("focus_percentile", INT, "Among popular sites, 0 to 100. Only for the model `web`."),
    optional("clutter", REAL, "The first screenful's detail, in bits for each pixel as JPEG."),
    optional("clutter_percentile", INT, "Among popular sites, 0 to 100."),
    optional(
        "pinned",
        pa.list_(pa.list_(INT)),
        "On a full page, for each fixed or sticky bar: x, y, width, height, the scrolling at which "
        "it starts to follow the reader, and how far it follows.",
        "px",
    ),
    optional(
        "attention_grid",
        pa.list_(INT),
        "The first screenful's attention in 6 by 6 cells, row by row, in thousandths.",
    ),
    optional("compared_url", TEXT, "The address of the capture that it is compared with."),
    file_column("compared_screenshot_path", "That capture's screenshot, if any element changed."),
)

ELEMENTS = table(
    "elements",
    "One row for each element that can be seen, on each screenful that shows it.",
    ("page_id", "screen", "selector"),
    PAGE_ID,
    SCREEN,
    Column(
        "selector",
        TEXT,
        "CSS that finds it again; ` >> ` enters a shadow root. On a picture, the box's name.",
    ),
    Column("tag", TEXT, "The HTML tag; on a picture `detected`, `region` or `hotspot`."),
    Column(
        "role",
        TEXT,
        "`heading`, `text`, `link`, `button`, `field`, `image`, `media`, `icon`, `shape`, "
        "`container` or `region`.",
    ),
    Column(
        "text", TEXT, "Its visible text, or else its label or a description, up to 500 characters."
    ),
    Column(
        "x", REAL, "The left edge of its box in the screenshot. A box may run off the screen.", "px"
    ),
    Column("y", REAL, "The top edge of its box, from the top of the page.", "px"),
    Column("width", REAL, "The box's width.", "px"),
    Column("height", REAL, "The box's height.", "px"),
    Column(
        "content_x",
        REAL,
        "The left edge of what it shows on this screenful: for plain text, the lines.",
        "px",
    ),
    Column("content_y", REAL, "The top edge of what it shows.", "px"),
    Column("content_width", REAL, "The width of what it shows.", "px"),
    Column("content_height", REAL, "The height of what it shows.", "px"),
    Column("mean_saliency", REAL, "The map's mean in the box, where the screenful's peak is 1."),
    Column(
        "attention_share",
        REAL,
        "The share of the screenful's attention on its visible part, 0 to 1.",
    ),
    Column("score", REAL, "What `method` ranks by. Compare it within a screenful only."),
    optional(
        "rank",
        INT,
        "From 1 on each screenful. Null for wrappers, parts of others, and what cannot be seen.",
    ),
    optional("visible_share", REAL, "How much of what it shows on this screenful is not covered."),
    optional(
        "contrast",
        REAL,
        "WCAG's ratio, 1 to 21, between its words and their ground in the screenshot.",
    ),
    optional("described", pa.bool_(), "It has no words or label, so Gazeline has made its `text`."),
    optional(
        "seen_probability",
        REAL,
        "The chance that a viewer fixates it within 5 s of being shown this screenful.",
    ),
    optional("fails_contrast", pa.bool_(), "For ranked text: whether `contrast` fails WCAG AA."),
)

SCANPATHS = table(
    "scanpaths",
    "The first predicted fixations on each screenful.",
    ("page_id", "screen", "fixation"),
    PAGE_ID,
    SCREEN,
    Column("fixation", INT, "Its place in the order, from 1."),
    Column("x", REAL, "From the left of the screenshot.", "px"),
    Column("y", REAL, "From the top of the screenshot.", "px"),
    Column("saliency", REAL, "The map's value there, where the screenful's peak is 1."),
    optional("selector", TEXT, "The smallest ranked element that holds the point."),
)

ELEMENT_CHANGES = table(
    "element_changes",
    "One row for each ranked element that differs from the page's last good capture.",
    ("page_id", "selector", "change"),
    PAGE_ID,
    Column("selector", TEXT, "As in `elements`; for one that vanished, as it was."),
    Column(
        "change",
        TEXT,
        "`appeared`, `vanished`, `text_changed`, `picture_changed`, `disabled`, `enabled`, "
        "`gained`, `lost`, or `moved` to another screenful.",
    ),
    Column("role", TEXT, "As in `elements`."),
    Column("text", TEXT, "Its latest text."),
    Column("share_change", REAL, "After minus before, where a missing share counts as 0."),
    optional("selector_before", TEXT, "Its selector in the earlier capture."),
    *(
        optional(f"{name}_{side}", kind, f"{meaning} {when}.", unit)
        for side, when in (
            ("before", "on the earlier capture, by this run's model"),
            ("after", "now"),
        )
        for name, kind, meaning, unit in (
            ("share", REAL, "Its share of attention", ""),
            ("rank", INT, "Its rank", ""),
            ("screen", INT, "Its screenful", ""),
            ("x", REAL, "Its left edge", "px"),
            ("y", REAL, "Its top edge", "px"),
            ("width", REAL, "Its width", "px"),
            ("height", REAL, "Its height", "px"),
        )
    ),
    optional("text_before", TEXT, "Its text in the earlier capture."),
    optional("reason", TEXT, "How it came about, such as `removed`, `covered` or `reordered`."),
    optional("finding_id", TEXT, "The finding that it belongs to."),
    optional("seen_before", REAL, "The `seen_probability` of `share_before`."),
    optional("seen_after", REAL, "The `seen_probability` of `share_after`."),
)

FINDINGS = table(
    "findings",
    "One row for each cause of changes, broken watches or lost pages, the most urgent first.",
    ("finding_id",),
    Column("finding_id", TEXT, "As in `element_changes`."),
    Column("kind", TEXT, "What happened, such as `appeared`, `broken_text` or `watch`."),
    Column("severity", TEXT, "`high` or `low`."),
    Column("summary", TEXT, "A sentence that quotes the element."),
    Column("pages", INT, "How many rows of `pages` it is on."),
    Column("templates", INT, "How many templates those have, as far as that is known."),
    optional("page_id", TEXT, "An example page."),
    optional("url", TEXT, "Its address."),
    optional("picture_path", TEXT, "One of that page's pictures, relative to the store."),
)

MISSING_PAGES = table(
    "missing_pages",
    "One row for each page that the job's last run had, and that this run did not even plan.",
    ("page_id",),
    PAGE_ID,
    Column("url", TEXT, "As in `pages`."),
    Column("viewport", TEXT, "As in `pages`."),
    Column("last_run_id", TEXT, "The last run that had it."),
    STATE,
)

WATCHES = table(
    "watches",
    "One row for each watch on each page, and one for each watch that fits no page.",
    ("page_id", "watch"),
    optional("page_id", TEXT, "As in `pages`."),
    Column("watch", INT, "Its number on that page, from 1."),
    optional("url", TEXT, "As in `pages`."),
    optional("viewport", TEXT, "As in `pages`."),
    Column("name", TEXT, "The watch's name, or else its selector."),
    Column("selector", TEXT, "As the user gave it."),
    Column("pattern", TEXT, "The pages that it is for."),
    optional("min_share", REAL, "The least share that it may have."),
    optional("max_rank", INT, "The worst rank that it may have."),
    Column(
        "status",
        TEXT,
        "`ok`, `low_share`, `low_seen`, `low_rank`, `low_contrast`, `wrong_text`, `disabled`, "
        "`hidden`, `no_match`, `replaced`, `bad_selector`, `page_failed`, `page_missing`, "
        "`not_checked` or `no_page`.",
    ),
    Column(
        "broken", pa.bool_(), "False for `ok`, and for a `no_page` that may be for another job."
    ),
    optional("reason", TEXT, "The status in words."),
    optional("matches", INT, "How many elements match. The next columns are of the best."),
    optional("screen", INT, "Its screenful."),
    optional("attention_share", REAL, "Its share of that screenful's attention."),
    optional("rank", INT, "The best rank of itself, its parts, and what it is a part of."),
    optional("text", TEXT, "Its visible text."),
    STATE,
    optional("contrast", REAL, "The lowest among its ranked parts."),
    optional("min_seen", REAL, "The least `seen_probability` that it may have."),
    optional("seen_probability", REAL, "As in `elements`."),
)
