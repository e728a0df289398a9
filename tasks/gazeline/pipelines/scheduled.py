"""The runner's steps as a workflow scheduler's tasks: plain values in, ids and counts out."""

import functools
import hashlib
import math
import re
import time
from collections.abc import Mapping
from typing import Any

from gazeline.engine.isolation import run_isolated
from gazeline.engine.progress import Progress
from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.pipelines.config import runner_for
from gazeline.terminal import plain

LOG_EVERY_S = 30
# Each shard has processes and browsers of its own, which only a long run repays.
BATCHES_PER_SHARD, MOST_SHARDS_UNASKED = 500, 4


class ScheduledRun:
    """The arguments by name are the DAG's Params."""

    def __init__(
        self,
        pipeline: str,
        dag_run_id: str,
        s3_options: Mapping[str, Any],
        /,
        sources: list[str],
        out: str | None,
        config: str | None = None,
        shards: int | None = None,
        **settings: Any,
    ) -> None:
        if not out:
            raise InputError("Give the `out` Param, or set GAZELINE_OUT.")
        run_id, files = run_id_for(pipeline, dag_run_id), Files(s3_options)
        self._runner = runner_for(pipeline, sources, out, settings, run_id, config, files)
        self.out, self._shards = self._runner.request.run.store.url, shards

    @property
    def has_sources(self) -> bool:
        return bool(self._runner.request.sources or self._runner.request.settings.holds_sources)

    def plan(self, round: int) -> list[dict[str, int]]:
        """The shards. Without a scheduler there is one, whose cluster has every core."""
        batches = self._runner.plan(round)
        shards = self._shards or min(MOST_SHARDS_UNASKED, batches // BATCHES_PER_SHARD)
        may_split = self._runner.request.settings.scheduler and not self._runner.continues(round)
        shards = max(1, min(shards, batches)) if may_split else 1
        return [{"round": round, "shard": shard, "shards": shards} for shard in range(shards)]

    def process(self, round: int, shard: int, shards: int) -> None:
        logged_at = -math.inf

        def log(progress: Progress) -> None:
            nonlocal logged_at
            if time.monotonic() - logged_at > LOG_EVERY_S or progress.done == progress.total:
                logged_at, total = time.monotonic(), f"{progress.total:,} {progress.noun}"
                print(f"{progress.done:,} of {total} done, {progress.failed:,} failed")

        run_isolated(functools.partial(self._runner.process, round, shard, shards), log)

    def publish(self) -> dict[str, Any]:
        record = self._runner.publish()
        return {name: record[name] for name in ("run_id", "items", "items_failed", "failure_rate")}

    def check(self) -> None:
        report, run = self._runner.pipeline.report, self._runner.request.run
        for line in (*report.headlines(run), *report.warnings(run)):
            print(plain(line))
        self._runner.check()


def run_id_for(pipeline: str, dag_run_id: str) -> str:
    """The same for every try of a DAG run, and different for any other."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "-", dag_run_id)[:150]
    mark = "" if plain == dag_run_id else "-" + hashlib.sha256(dag_run_id.encode()).hexdigest()[:6]
    return f"{pipeline}-{plain}{mark}"
