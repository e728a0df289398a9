"""The tasks that every Gazeline DAG has: plan, mapped shards on Dask, publish, check."""

import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import Asset, Connection, Param, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from gazeline.errors import InputError

DEFAULTS: dict[str, Any] = {
    "start_date": datetime(2027, 1, 1, tzinfo=UTC),
    "max_active_runs": 1,
    "default_args": {
        "retries": 3,
        "retry_delay": timedelta(seconds=20),
        "retry_exponential_backoff": 4,
    },
    "tags": ["gazeline"],
}


def text(description: str, variable: str = "") -> Param:
    return Param(os.environ.get(variable), description, type=["null", "string"])


def texts(description: str) -> Param:
    return Param(None, description, type=["null", "array"], items={"type": "string"})


def params(sources: str, variable: str = "", **settings: Param) -> dict[str, Any]:
    nightly = shlex.split(os.environ.get(variable, ""))
    return {
        "sources": Param(nightly, sources, type="array", items={"type": "string"}),
        "out": text("A folder or an s3:// URL", "GAZELINE_OUT"),
        **settings,
        "config": text("A settings file, local or on S3"),
        "scheduler": text("A Dask scheduler's address"),
        "shards": Param(None, "Tasks to feed it", type=["null", "integer"], minimum=1, maximum=32),
        "aws_conn_id": text("Else the AWS chain", "GAZELINE_AWS_CONN_ID"),
    }


@contextmanager
def this_run(pipeline: str) -> Iterator[Any]:
    from gazeline.pipelines.scheduled import ScheduledRun, s3_options  # Too heavy for DAG parsing.

    context = get_current_context()
    given, options = dict(context["params"]), {}
    if events := [it for own in context["triggering_asset_events"].values() for it in own]:
        published = max(events, key=lambda event: event.timestamp).extra
        given |= {name: published[name] for name in ("out", "aws_conn_id")}
        given["pages_run"] = published["run_id"]
    if not given["sources"] and context["dag_run"].run_type == "scheduled":
        raise AirflowSkipException("Set GAZELINE_SOURCES and GAZELINE_OUT for nightly runs.")
    try:
        if given["aws_conn_id"]:
            aws = Connection.get(given["aws_conn_id"])
            options = s3_options(aws.login, aws.password, aws.extra_dejson)
        yield ScheduledRun(pipeline, context["run_id"], given, options)
    except InputError as error:
        raise AirflowFailException(str(error)) from None  # A retry would not help.


def wire(pipeline: str, tables: Sequence[str], rounds: Sequence[str] = ("",)) -> None:
    """Call it within a DAG. Each of `rounds` ends the ids of one round's tasks."""
    assets = [Asset(f"gazeline_{name}") for name in tables]

    @task(execution_timeout=timedelta(hours=4))
    def plan(round: int) -> Any:
        with this_run(pipeline) as run:
            return run.plan(round)

    @task(execution_timeout=timedelta(hours=20))
    def process(round: int, shard: int, shards: int) -> None:
        with this_run(pipeline) as run:
            run.process(round, shard, shards)

    @task(execution_timeout=timedelta(hours=4), outlets=assets)
    def publish() -> Any:
        with this_run(pipeline) as run:
            counts, context = run.publish(), get_current_context()
            place = {"out": run.out, "aws_conn_id": context["params"]["aws_conn_id"]}
            for asset in assets:
                context["outlet_events"][asset].extra = place | counts
            return counts

    @task(execution_timeout=timedelta(minutes=10), retries=0)
    def check(counts: Any) -> None:
        with this_run(pipeline) as run:
            run.check(counts)

    done: Any = []
    for number, ending in enumerate(rounds):
        shards = plan.override(task_id=f"plan{ending}")(number)
        done >> shards
        done = process.override(task_id=f"process{ending}").expand_kwargs(shards)
    check(done >> publish())
