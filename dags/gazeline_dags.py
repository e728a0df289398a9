"""One DAG for each pipeline: plan and mapped shards on Dask for each round, publish, check."""

import os
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from typing import Any

from airflow.sdk import DAG, Asset, Connection, Param, get_current_context, task
from airflow.sdk.exceptions import AirflowFailException, AirflowSkipException

from gazeline.engine.pipeline import Pipeline
from gazeline.errors import InputError
from gazeline.inputs.options import Setting
from gazeline.pipelines import PIPELINES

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
JSON_TYPES: dict[type, str] = {
    bool: "boolean",
    int: "integer",
    float: "number",
    list: "array",
    dict: "object",
}


def params(pipeline: Pipeline) -> dict[str, Any]:
    """A setting's Param is null until it is given, so that variables and the file still count."""

    def text(description: str, variable: str = "") -> Param:
        return Param(os.environ.get(variable), description, type=["null", "string"])

    def of(setting: Setting) -> Param:
        # As in the settings file, text is taken for a number or for a list of one.
        types = list(dict.fromkeys(["null", JSON_TYPES.get(setting.kind, "string"), "string"]))
        items: Any = (
            {"items": {"type": "string" if setting.flag else "object"}}
            if setting.kind is list
            else {}
        )
        return Param(None, setting.help, type=types, section=setting.group, **items)

    nightly = shlex.split(os.environ.get("GAZELINE_SOURCES", "")) if pipeline.schedule else []
    return {
        "sources": Param(nightly, pipeline.sources, type="array", items={"type": "string"}),
        "out": text("A folder or an s3:// URL", "GAZELINE_OUT"),
        "config": text("A settings file, local or on S3"),
        "shards": Param(
            None, "Tasks to feed Dask", type=["null", "integer"], minimum=1, maximum=32
        ),
        "aws_conn_id": text("Else the AWS chain", "GAZELINE_AWS_CONN_ID"),
        **{setting.name: of(setting) for setting in pipeline.settings.declared()},
    }


def schedule(pipeline: Pipeline) -> Any:
    if pipeline.follows:
        return assets_of(PIPELINES[pipeline.follows])[:1]
    variable = f"GAZELINE_{pipeline.name.upper()}_SCHEDULE"
    return pipeline.schedule and os.environ.get(variable, pipeline.schedule)


def assets_of(pipeline: Pipeline) -> list[Asset]:
    return [Asset(f"gazeline_{name}") for name in pipeline.main_tables]


@contextmanager
def this_run(pipeline: Pipeline) -> Iterator[Any]:
    # These are too heavy for DAG parsing.
    from gazeline.inputs.aws_connection import s3_options
    from gazeline.pipelines.scheduled import ScheduledRun

    context = get_current_context()
    given, options = dict(context["params"]), {}
    if events := [event for own in context["triggering_asset_events"].values() for event in own]:
        published = max(events, key=lambda event: event.timestamp).extra
        given |= {name: published[name] for name in ("out", "aws_conn_id")}
        given[f"{pipeline.follows}_run"] = published["run_id"]
    skip = AirflowSkipException("Set GAZELINE_SOURCES and GAZELINE_OUT for nightly runs.")
    is_nightly = context["dag_run"].run_type == "scheduled"
    if is_nightly and not (given["sources"] or given["out"]):
        raise skip
    try:
        if connection_id := given.pop("aws_conn_id"):
            aws = Connection.get(connection_id)
            options = s3_options(aws.login, aws.password, aws.extra_dejson)
        run = ScheduledRun(pipeline.name, context["run_id"], options, **given)
        if is_nightly and not run.has_sources:
            raise skip
        yield run
    except InputError as error:
        raise AirflowFailException(str(error)) from None  # A retry would not help.


def add_tasks(pipeline: Pipeline) -> None:
    assets = assets_of(pipeline)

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
    def check() -> None:
        with this_run(pipeline) as run:
            run.check()

    done: Any = []
    for number, name in enumerate(pipeline.round_names):
        ending = f"_{name}" if len(pipeline.round_names) > 1 else ""
        shards = plan.override(task_id=f"plan{ending}")(number)
        done >> shards
        done = process.override(task_id=f"process{ending}").expand_kwargs(shards)
    done >> publish() >> check()


def dag_for(pipeline: Pipeline) -> DAG:
    own = {
        "description": pipeline.summary,
        "schedule": schedule(pipeline),
        "params": params(pipeline),
    }
    with DAG(f"gazeline_{pipeline.name}", **own, **DEFAULTS) as dag:
        add_tasks(pipeline)
    return dag


DAGS = {name: dag_for(pipeline) for name, pipeline in PIPELINES.items()}
