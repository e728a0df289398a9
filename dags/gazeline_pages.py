"""Capture, score and publish a catalogue of pages each night.

Scheduled runs take their sources from `GAZELINE_SOURCES` (separated by spaces) and their store
from `GAZELINE_OUT`. Other settings come from `GAZELINE_*` variables or the settings file.
"""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Asset, Connection, Param, dag, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from gazeline.errors import InputError

TABLES = [Asset(f"gazeline_{name}") for name in ("pages", "elements", "scanpaths")]
TEXT, TEXTS = ["null", "string"], {"type": "string"}
SOURCES = shlex.split(os.environ.get("GAZELINE_SOURCES", ""))
PARAMS = {
    "sources": Param(SOURCES, "URLs, sitemaps, catalogues or files", type="array", items=TEXTS),
    "out": Param(os.environ.get("GAZELINE_OUT"), "A folder or an s3:// URL", type=TEXT),
    "viewports": Param(None, "Such as desktop and phone", type=["null", "array"], items=TEXTS),
    "full_page": Param(None, "Score every screenful", type=["null", "boolean"]),
    "model": Param(None, "The saliency model", type=TEXT),
    "config": Param(None, "A settings file, local or on S3", type=TEXT),
    "scheduler": Param(None, "A Dask scheduler's address", type=TEXT),
    "shards": Param(4, "The most tasks to feed it", type="integer", minimum=1, maximum=32),
    "aws_conn_id": Param(os.environ.get("GAZELINE_AWS_CONN_ID"), "Else the AWS chain", type=TEXT),
}


@contextmanager
def this_run() -> Iterator[Any]:
    from gazeline.pipelines.scheduled import ScheduledRun, s3_options  # Too heavy for DAG parsing.

    context = get_current_context()
    params, options = context["params"], {}
    if not params["sources"] and context["dag_run"].run_type == "scheduled":
        raise AirflowSkipException("Set GAZELINE_SOURCES and GAZELINE_OUT for nightly runs.")
    try:
        if params["aws_conn_id"]:
            aws = Connection.get(params["aws_conn_id"])
            options = s3_options(aws.login, aws.password, aws.extra_dejson)
        yield ScheduledRun("pages", context["run_id"], params, options)
    except InputError as error:
        raise AirflowFailException(str(error)) from None  # A retry would not help.


@dag(
    schedule=os.environ.get("GAZELINE_PAGES_SCHEDULE", "0 2 * * *"),
    start_date=datetime(2027, 1, 1, tzinfo=UTC),
    max_active_runs=1,
    params=PARAMS,
    default_args={
        "retries": 3,
        "retry_delay": timedelta(seconds=20),
        "retry_exponential_backoff": 4,
    },
    doc_md=__doc__,
    tags=["gazeline"],
)
def gazeline_pages() -> None:
    @task(execution_timeout=timedelta(hours=4))
    def plan() -> Any:
        with this_run() as run:
            return run.plan()

    @task(execution_timeout=timedelta(hours=20))
    def process(shard: int, shards: int) -> None:
        with this_run() as run:
            run.process(shard, shards)

    @task(execution_timeout=timedelta(hours=4), outlets=TABLES)
    def publish() -> Any:
        with this_run() as run:
            counts = run.publish()
            for table in TABLES:
                get_current_context()["outlet_events"][table].extra = {"out": run.out, **counts}
            return counts

    @task(execution_timeout=timedelta(minutes=10), retries=0)
    def check(counts: Any) -> None:
        with this_run() as run:
            run.check(counts)

    published = publish()
    process.expand_kwargs(plan()) >> published
    check(published)


gazeline_pages()
