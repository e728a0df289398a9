"""The one runner: plan, process and publish.

The command and `gazeline.run` take all the steps in turn, and a DAG takes each in a task of its
own. Each may be repeated at any time: it does only what is missing.
"""

import functools
import json
import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import polars as pl

from gazeline.engine.dispatch import Dispatcher
from gazeline.engine.items import read_batches
from gazeline.engine.pipeline import Pipeline
from gazeline.engine.progress import Listener, Progress, ignore
from gazeline.engine.reports import render_report
from gazeline.engine.round import Request, Round
from gazeline.engine.tasks import TaskResult
from gazeline.engine.versions import versions
from gazeline.errors import GazelineError, InputError
from gazeline.redaction import redact, without_secrets
from gazeline.store.lease import working
from gazeline.store.ownership import clear_staging, refuse_foreign_files
from gazeline.store.parts import Part
from gazeline.store.publish import publish_tables, read_parts, write_record
from gazeline.store.run import PLAN_VERSION, Manifest

if TYPE_CHECKING:
    from gazeline.engine.cluster import Workers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Runner:
    pipeline: Pipeline
    request: Request[Any]

    def run_all(self, listener: Listener = ignore) -> None:
        """Raises `GazelineError` if the run cannot go on. Failed items are for `check`."""
        with self._workers() as workers:
            for number in range(len(self.pipeline.round_names)):
                listener(Progress(self.request.run.id, "plan", number))
                self.plan(number)
                self._process(number, 0, 1, listener, workers)
        listener(Progress(self.request.run.id, "publish", number))
        self.publish()

    def plan(self, number: int) -> int:
        """Freeze the round's items, unless an earlier attempt has. Returns the batches left."""
        request = self.request.in_round(number)
        run = request.run
        if self._is_finished():
            return 0
        if request.settings.scheduler and not number:
            with self._workers() as workers:
                workers.client()  # Planning can take long; learn first whether the cluster will do.
        with self._unless_a_twin_finishes():
            if (earlier := run.manifest()) and earlier.plan_version < PLAN_VERSION and not number:
                self._check_same(vars(earlier))
                logger.warning(
                    "Run %s was planned by an earlier Gazeline. It starts again.", run.id
                )
                clear_staging(run)
            if run.manifest() is None:
                if number:
                    self._staged_whole(number - 1)
                else:
                    refuse_foreign_files(run, self.pipeline.tables)
                started_at, started = datetime.now(UTC), time.perf_counter()
                plan = self._round(number).plan(request)
                manifest = Manifest(
                    **self._identity(),
                    started_at=started_at.isoformat(),
                    plan_seconds=time.perf_counter() - started,
                    items=len(plan.items),
                    batches=plan.items["batch"].n_unique(),
                    needs_logins=plan.needs_logins,
                    reads_run=plan.reads_run,
                    counted=plan.counted,
                    continues=plan.continues,
                )
                run.freeze(manifest, plan.items)
            return self._manifest(number).batches - len(run.staged())
        return 0

    def process(self, number: int, shard: int, shards: int, listener: Listener = ignore) -> None:
        """Stage the missing batches of one shard of a round, on Dask."""
        with self._workers() as workers:
            self._process(number, shard, shards, listener, workers)

    def publish(self) -> dict[str, Any]:
        """Write the tables, the report and last the run's row, which is returned."""
        run = self.request.run
        with self._unless_a_twin_finishes():
            if not self._is_finished():
                with working(run):
                    refuse_foreign_files(run, self.pipeline.tables)
                    record = self._publish_tables()
                    run.store.put(run.report_name, render_report(self.pipeline, run, record))
                    for name, data in self.pipeline.report.files(run, record).items():
                        run.store.put(f"{run.report_folder}/{name}", data)
                    write_record(run, record)
        clear_staging(run)
        return self.record()

    def record(self) -> dict[str, Any]:
        if (record := self.request.run.record()) is None:
            raise GazelineError(f"Run {self.request.run.id} has not finished.")
        return record

    def check(self) -> None:
        """Send the run's news, and raise with the command's exit status if they are bad."""
        try:
            self.pipeline.report.announce(self.request)
        except GazelineError as error:
            try:
                self._check_tables()
            except GazelineError:
                logger.warning("%s", error)
                raise
            raise
        self._check_tables()

    def _check_tables(self) -> None:
        rate, allowed = self.record()["failure_rate"], self.request.settings.max_failure_rate
        if rate > allowed:
            raise GazelineError(
                f"{rate * 100:.3g}% of the items failed, which is more than the "
                f"{allowed * 100:g}% allowed. The tables are published all the same."
            )
        self.pipeline.report.check(self.request)

    def _workers(self) -> Workers:
        from gazeline.engine.cluster import Workers  # Dask takes long to import.

        return Workers(self.request.settings)

    def continues(self, number: int) -> bool:
        """Whether further waves follow this plan. One shard must then do them all."""
        manifest = self.request.run.in_round(number).manifest()
        return bool(manifest and manifest.continues)

    def _round(self, number: int) -> Round[Any, Any]:
        return self.pipeline.rounds[min(number, len(self.pipeline.round_names) - 1)]

    def _process(
        self, number: int, shard: int, shards: int, listener: Listener, workers: Workers
    ) -> None:
        self._process_wave(number, shard, shards, listener, workers)
        while self.continues(number) and not self._is_finished():
            listener(Progress(self.request.run.id, "plan", number := number + 1))
            self.plan(number)
            self._process_wave(number, shard, shards, listener, workers)

    def _process_wave(
        self, number: int, shard: int, shards: int, listener: Listener, workers: Workers
    ) -> None:
        from gazeline.engine.execute import execute
        from gazeline.engine.job import Job

        request, rounds = self.request.in_round(number), self.pipeline.rounds
        run, settings, this = request.run, request.settings, self._round(number)
        if self._is_finished():
            return
        with self._unless_a_twin_finishes():
            manifest = self._manifest(number)
            run.discard_unusable(part for part in run.staged_parts() if part[0] % shards == shard)
            missing = set(range(shard, manifest.batches, shards)) - run.staged()
            parts = run.staged_parts()
            loose = [(batch, at) for batch, at in parts if at is not None and batch in missing]
            batches = pl.DataFrame(run.plan_file().read(["batch"]))["batch"]
            batches = batches.filter(batches % shards == shard)
            done = len(batches) - int(batches.is_in(list(missing)).sum()) + len(loose)
            noun = this.nouns[len(batches) != 1]
            listener(progress := Progress(run.id, "process", number, noun, len(batches), done))
            if not missing:
                return
            make = functools.partial(this.processor, run, settings, *this.prepare(request))
            job = Job(run, self.pipeline.tables, make, this.failure_rows)
            todo = read_batches(this.item, run, missing)
            dispatcher = Dispatcher(todo, this.host_of, settings.retries_per_item, loose)
            is_last = this is rounds[-1] and not (manifest.continues or number >= len(rounds))
            client = workers.client(
                most_tasks=len(missing) if is_last else None,
                is_lone_item=is_last and manifest.items == len(rounds) == 1,
            )

            def advance(result: TaskResult) -> None:
                nonlocal progress
                request.unstaged.setdefault(number, []).extend(result.unstaged)
                progress = replace(
                    progress,
                    done=progress.done + result.items,
                    failed=progress.failed + result.failed,
                )
                listener(progress)

            with working(run):
                execute(client, job, dispatcher, advance, settings.worker_wait_s)

    def _publish_tables(self) -> dict[str, Any]:
        run, tables, rounds = self.request.run, self.pipeline.tables, self.pipeline.rounds
        started, last = time.perf_counter(), len(rounds) - 1
        manifests = list(map(self._staged_whole, range(len(rounds))))
        while manifests[-1].continues:
            manifests.append(self._staged_whole(len(manifests)))
        seconds = Counter({"plan": sum(manifest.plan_seconds for manifest in manifests)})
        items, failed = [0] * len(rounds), [0] * len(rounds)

        def parts() -> Iterator[Part]:
            amends = [own.amend(self.request.in_round(at)) for at, own in enumerate(rounds)]
            for number, manifest in enumerate(manifests):
                items[min(number, last)] += (
                    manifest.items if manifest.counted is None else manifest.counted
                )
                for part in read_parts(run.in_round(number), tables):
                    failed[min(number, last)] += part.failed
                    seconds.update(part.seconds)
                    yield amends[min(number, last)](part)
            for number, this in enumerate(rounds):
                for rows in this.aggregate(self.request.in_round(number)):
                    yield Part.of(run.id, tables, rows)

        publish_tables(run, tables.values(), parts())
        seconds.update({"publish": time.perf_counter() - started})
        return {
            "run_id": run.id,
            "pipeline": self.pipeline.name,
            "started_at": datetime.fromisoformat(manifests[0].started_at),
            "finished_at": datetime.now(UTC),
            "sources": manifests[0].sources,
            "settings": json.dumps(manifests[0].settings),
            "versions": json.dumps(versions()),
            "items": sum(items),
            "items_failed": sum(failed),
            "failure_rate": max(bad / max(of, 1) for bad, of in zip(failed, items, strict=True)),
            "stage_seconds": [{"stage": stage, "seconds": seconds[stage]} for stage in seconds],
            "report_path": run.report_name,
        }

    def _staged_whole(self, number: int) -> Manifest:
        manifest, run = self._manifest(number), self.request.run.in_round(number)
        if missing := len(set(range(manifest.batches)) - run.staged()):
            raise GazelineError(f"Run {run.id} cannot go on: {missing} batches are not done.")
        return manifest

    @contextmanager
    def _unless_a_twin_finishes(self) -> Iterator[None]:
        """A second start of the same run loses its staging when the first one finishes."""
        try:
            yield
        except InputError:
            raise
        except GazelineError:
            with suppress(GazelineError):
                if self.request.run.record():
                    return
            raise

    def _is_finished(self) -> bool:
        if record := self.request.run.record():
            self._check_same(record | {"settings": json.loads(record["settings"])})
        return record is not None

    def _manifest(self, number: int) -> Manifest:
        manifest, run_id = self.request.run.in_round(number).planned(), self.request.run.id
        if manifest.plan_version != PLAN_VERSION:
            raise InputError(f"Run {run_id} was planned by another Gazeline. Start it again.")
        self._check_same(vars(manifest))
        return manifest

    def _identity(self) -> dict[str, Any]:
        sources, settings = list(map(redact, self.request.sources)), self.request.settings
        return {"pipeline": self.pipeline.name, "sources": sources, "settings": settings.recorded()}

    def _check_same(self, first: dict[str, Any]) -> None:
        before = {"pipeline": first["pipeline"], "sources": list(map(redact, first["sources"]))}
        now = self._identity()
        now |= now.pop("settings")
        changes = [
            f"{name} was {json.dumps(value)[:200]} and is now {json.dumps(now[name])[:200]}"
            for name, value in (before | without_secrets(first["settings"])).items()
            if now.get(name, value) != value
        ]
        if changes:
            raise InputError(
                f"Run {self.request.run.id} was started with other settings: {'; '.join(changes)}. "
                "Use the same settings, or another --run-id."
            )
