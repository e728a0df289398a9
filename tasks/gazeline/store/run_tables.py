"""The tables that every pipeline writes."""

import pyarrow as pa

from gazeline.store.table import LONG, REAL, RUN_ID, TEXT, TIME, Column, Table, optional

RUNS = Table(
    "runs",
    "One row for each finished run. It is written last: a run is complete once it is here.",
    ("run_id",),
    (
        Column("run_id", TEXT, "Given with `--run-id`, or made from the time."),
        Column("pipeline", TEXT, "The pipeline's name, such as `pages`."),
        Column("started_at", TIME, "When the run was planned."),
        Column("finished_at", TIME, "When the run was published."),
        Column("sources", pa.list_(TEXT), "The sources as given, without secrets."),
        Column("settings", TEXT, "The settings that shape the result, as JSON, without secrets."),
        Column(
            "versions", TEXT, "The versions of Gazeline, Python and the main libraries, as JSON."
        ),
        Column("items", LONG, "How many items were planned."),
        Column("items_failed", LONG, "How many of them have a row in `failures`."),
        Column(
            "failure_rate",
            REAL,
            "The share that failed. With items of several kinds, such as files and stimuli, "
            "that of the worst kind.",
        ),
        Column(
            "stage_seconds",
            pa.list_(pa.struct([("stage", TEXT), ("seconds", REAL)])),
            "Time in each stage, added up over all items. Items overlap, so it exceeds the run's.",
            "s",
        ),
        Column("report_path", TEXT, "The run's report, relative to the store."),
    ),
)

FAILURES = Table(
    "failures",
    "One row for each item that could not be done.",
    ("run_id", "item_id"),
    (
        RUN_ID,
        Column("item_id", TEXT, "The item's id in its pipeline's main table, such as `page_id`."),
        Column("item", TEXT, "The item as given, such as a URL."),
        Column("stage", TEXT, "The stage in which it failed."),
        Column("status", TEXT, "The kind of failure, such as `timeout`."),
        Column("cause", TEXT, "What happened, in words."),
        optional("variant", TEXT, "What tells it from others of that name: a page's viewport."),
    ),
)
