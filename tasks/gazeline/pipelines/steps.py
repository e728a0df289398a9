"""Plan, process and publish. The command line and the DAGs call these same three.

Each may be repeated at any time: it does only what is missing.
"""

import json
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from gazeline.engine.cluster import remote_cluster
from gazeline.engine.dispatch import Dispatcher
from gazeline.engine.execute import OnDone, execute
from gazeline.engine.job import Job
from gazeline.engine.versions import versions
from gazeline.errors import GazelineError, InputError
from gazeline.pipelines.pipeline import Pipeline, Request, S
from gazeline.pipelines.settings import without_secrets
from gazeline.pipelines.workers import Workers
from gazeline.redaction import redact
from gazeline.store.lease import working
from gazeline.store.ownership import clear_staging, refuse_foreign_files
from gazeline.store.parts import Part
from gazeline.store.publish import publish_tables, read_parts, write_record
from gazeline.store.run import Manifest


@dataclass(frozen=True)
class Remaining:
    items: int = 0
    """In the whole plan."""
    batches: int = 0
    items_staged: int = 0


def plan(pipeline: Pipeline[S], request: Request[S]) -> Remaining:
    """Freeze the list of the round's items, unless an earlier attempt has."""
    run = request.run
    if _finished(pipeline, request):
        return Remaining()
    if request.settings.scheduler and not run.round:
        with remote_cluster(request.settings.scheduler):
            pass  # Planning can take long; learn first whether the cluster will do.
    with _unless_a_twin_finishes(request):
        if run.manifest() is None:
            if not run.round:
                refuse_foreign_files(run, [table.name for table in pipeline.tables])
            started_at, started = datetime.now(UTC), time.perf_counter()
            if run.round:
                _staged_whole(pipeline, request.in_round(run.round - 1))
            made = pipeline.rounds[run.round].plan(request)
            manifest = Manifest(
                pipeline=pipeline.name,
                sources=_recorded_sources(request),
                settings=request.settings.recorded(),
                started_at=started_at.isoformat(),
                plan_seconds=time.perf_counter() - started,
                items=len(made.items),
                batches=made.items["batch"].n_unique(),
                needs_logins=made.needs_logins,
                reads_run=made.reads_run,
            )
            run.freeze(manifest, made.items)
        manifest, staged = _manifest(pipeline, request), run.staged()
        done = (
            sum(len(items) for number, items in run.batches(manifest) if number in staged)
            if staged
            else 0
        )
        done += sum(batch not in staged for batch, _ in run.staged_parts())
        return Remaining(manifest.items, manifest.batches - len(staged), done)
    return Remaining()


def process(
    pipeline: Pipeline[S],
    request: Request[S],
    workers: Workers,
    on_done: OnDone = lambda items, failed: None,
    shard: int = 0,
    shards: int = 1,
) -> None:
    """Stage the missing batches of one shard, on Dask."""
    run, settings = request.run, request.settings
    if _finished(pipeline, request):
        return
    with _unless_a_twin_finishes(request):
        manifest = _manifest(pipeline, request)
        run.discard_damaged(part for part in run.staged_parts() if part[0] % shards == shard)
        missing = set(range(shard, manifest.batches, shards)) - run.staged()
        if not missing:
            return
        this = pipeline.rounds[run.round]
        job = Job(run, this.prepare(request, manifest), this.failure_rows)
        dispatcher = Dispatcher(
            (batch for batch in run.batches(manifest) if batch[0] in missing),
            this.host_of,
            settings.retries_per_item,
            [
                (batch, at)
                for batch, at in run.staged_parts()
                if batch in missing and at is not None
            ],
        )
        client = workers.client(
            most_tasks=len(missing) if this is pipeline.rounds[-1] else None,
            is_lone_item=manifest.items == len(pipeline.rounds) == 1,
        )
        with working(run):
            execute(client, job, dispatcher, on_done, settings.worker_wait_s)


def publish(pipeline: Pipeline[S], request: Request[S]) -> dict[str, Any]:
    """Write the tables, the report and last the run's row, which is returned."""
    run = request.run
    with _unless_a_twin_finishes(request):
        if not _finished(pipeline, request):
            with working(run):
                refuse_foreign_files(run, [table.name for table in pipeline.tables])
                record = _publish_tables(pipeline, request)
                run.store.put(run.report_name, pipeline.report(run, record).encode())
                write_record(run, record)
    clear_staging(run)
    published = run.record()
    assert published
    return published


def check(pipeline: Pipeline[S], request: Request[S], record: dict[str, Any]) -> None:
    max_failure_rate = request.settings.max_failure_rate
    if record["failure_rate"] > max_failure_rate:
        raise GazelineError(
            f"{record['failure_rate'] * 100:.3g}% of the items failed, which is more than "
            f"the {max_failure_rate * 100:g}% allowed. The tables are published all the same."
        )
    pipeline.check(request)


def _publish_tables(pipeline: Pipeline[S], request: Request[S]) -> dict[str, Any]:
    run, tables, started = request.run, pipeline.tables, time.perf_counter()
    rounds = [request.in_round(number) for number in range(len(pipeline.rounds))]
    manifests = [_staged_whole(pipeline, each) for each in rounds]
    seconds = Counter({"plan": sum(it.plan_seconds for it in manifests)})
    failed = [0] * len(rounds)

    def parts() -> Iterator[Part]:
        for each in rounds:
            for part in read_parts(each.run, [table.name for table in tables]):
                failed[each.run.round] += part.failed
                seconds.update(part.seconds)
                yield part
        for rows in pipeline.conclude(request):
            yield Part.of(run.id, rows, 0, {})

    publish_tables(run, tables, parts())
    seconds.update({"publish": time.perf_counter() - started})
    return {
        "run_id": run.id,
        "pipeline": pipeline.name,
        "started_at": datetime.fromisoformat(manifests[0].started_at),
        "finished_at": datetime.now(UTC),
        "sources": manifests[0].sources,
        "settings": json.dumps(manifests[0].settings),
        "versions": json.dumps(versions()),
        "items": sum(it.items for it in manifests),
        "items_failed": sum(failed),
        "failure_rate": max(n / max(it.items, 1) for n, it in zip(failed, manifests, strict=True)),
        "stage_seconds": [{"stage": stage, "seconds": it} for stage, it in seconds.items()],
        "report_path": run.report_name,
    }


def _staged_whole(pipeline: Pipeline[S], request: Request[S]) -> Manifest:
    manifest = _manifest(pipeline, request)
    if missing := len(set(range(manifest.batches)) - request.run.staged()):
        raise GazelineError(f"Run {request.run.id} cannot go on: {missing} batches are not done.")
    return manifest


@contextmanager
def _unless_a_twin_finishes(request: Request[S]) -> Iterator[None]:
    """A second start of the same run loses its staging when the first one finishes."""
    try:
        yield
    except InputError:
        raise
    except GazelineError as error:
        try:
            finished = request.run.record()
        except GazelineError:
            finished = None
        if not finished:
            raise error


def _finished(pipeline: Pipeline[S], request: Request[S]) -> bool:
    if record := request.run.record():
        _check_same(pipeline, request, record | {"settings": json.loads(record["settings"])})
    return record is not None


def _manifest(pipeline: Pipeline[S], request: Request[S]) -> Manifest:
    manifest = request.run.planned()
    _check_same(pipeline, request, vars(manifest))
    return manifest


def _check_same(pipeline: Pipeline[S], request: Request[S], first: dict[str, Any]) -> None:
    before = {"pipeline": first["pipeline"], "sources": list(map(redact, first["sources"]))}
    before |= without_secrets(first["settings"])
    now = {
        "pipeline": pipeline.name,
        "sources": _recorded_sources(request),
        **request.settings.recorded(),
    }
    changes = [
        f"{name} was {json.dumps(value)[:200]} and is now {json.dumps(now[name])[:200]}"
        for name, value in before.items()
        if now.get(name, value) != value
    ]
    if changes:
        raise InputError(
            f"Run {request.run.id} was started with other settings: {'; '.join(changes)}. "
            "Use the same settings, or another --run-id."
        )


def _recorded_sources(request: Request[S]) -> list[str]:
    return [redact(source) for source in request.sources]
