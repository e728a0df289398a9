"""The steps as a workflow scheduler's tasks: plain values in, ids and counts out."""

import hashlib
import os
import pickle
import re
import subprocess
import sys
import threading
import time
from collections.abc import Mapping
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError

from gazeline.errors import GazelineError, InputError
from gazeline.inputs.files import Files
from gazeline.pipelines import pipeline_named, steps
from gazeline.pipelines.pipeline import Request
from gazeline.pipelines.workers import Workers
from gazeline.store.run import Run
from gazeline.store.store import Store

LOG_EVERY_S = 30
# Each shard has processes and browsers of its own, which only a long run repays.
BATCHES_PER_SHARD, MOST_SHARDS_UNASKED = 500, 4
_NOT_SETTINGS = ("sources", "out", "config", "shards", "aws_conn_id")


class ScheduledRun:
    """`params` are the DAG's. Those that it does not name above are settings."""

    def __init__(
        self,
        pipeline: str,
        dag_run_id: str,
        params: Mapping[str, Any],
        s3_options: Mapping[str, Any],
    ) -> None:
        if not params["out"]:
            raise InputError("Give the `out` Param, or set GAZELINE_OUT.")
        self._pipeline = pipeline_named(pipeline)
        files = Files(s3_options)
        flags = {name: value for name, value in params.items() if name not in _NOT_SETTINGS}
        settings = self._pipeline.settings.load(flags, params.get("config"), files)
        run = Run(Store.at(params["out"], files), run_id_for(pipeline, dag_run_id))
        self._request = Request(run, list(params["sources"]), settings)
        self.out = run.store.url
        self._shards = params.get("shards")

    def plan(self, round: int) -> list[dict[str, int]]:
        """The shards. Without a scheduler there is one, whose cluster has every core."""
        remaining = steps.plan(self._pipeline, self._request.in_round(round))
        shards = self._shards or min(MOST_SHARDS_UNASKED, remaining.batches // BATCHES_PER_SHARD)
        shards = max(1, min(shards, remaining.batches)) if self._request.settings.scheduler else 1
        return [{"round": round, "shard": shard, "shards": shards} for shard in range(shards)]

    def process(self, round: int, shard: int, shards: int) -> None:
        """In a process of its own: a cluster started here would import Airflow's entry script."""
        command = [sys.executable, "-P", "-u", "-m", __name__]
        with subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as child:
            assert child.stdin and child.stdout
            try:
                request = self._request.in_round(round)
                pickle.dump((self._pipeline.name, request, shard, shards), child.stdin)
                child.stdin.flush()
                line = b""
                for line in child.stdout:
                    print(line.decode(errors="replace").rstrip())
                if child.wait():
                    raise GazelineError(
                        f"Shard {shard} failed. {line.decode(errors='replace').strip()}"
                    )
            finally:
                child.kill()

    def publish(self) -> dict[str, Any]:
        record = steps.publish(self._pipeline, self._request)
        return {name: record[name] for name in ("run_id", "items", "items_failed", "failure_rate")}

    def check(self, counts: dict[str, Any]) -> None:
        for warning in self._pipeline.warnings(self._request.run):
            print(warning)
        steps.check(self._pipeline, self._request, counts)


def run_id_for(pipeline: str, dag_run_id: str) -> str:
    """The same for every try of a DAG run, and different for any other."""
    plain = re.sub(r"[^A-Za-z0-9._-]", "-", dag_run_id)[:150]
    mark = "" if plain == dag_run_id else "-" + hashlib.sha256(dag_run_id.encode()).hexdigest()[:6]
    return f"{pipeline}-{plain}{mark}"


def s3_options(login: str | None, password: str | None, extra: Mapping[str, Any]) -> dict[str, Any]:
    """s3fs arguments from the fields of an Airflow Connection of the `aws` type.

    They mean what they do to Airflow's Amazon provider.
    """
    if "role_arn" in extra:
        raise InputError(
            "Gazeline does not assume a Connection's role_arn. Name an AWS profile that does."
        )
    own = extra.get("service_config", {}).get("s3", {})
    config = dict(extra.get("config_kwargs") or {})
    if is_unsigned := config.get("signature_version") == "unsigned":
        del config["signature_version"]
    try:
        Config(**config)
    except (TypeError, BotoCoreError) as error:
        raise InputError(f"The Connection's config_kwargs are wrong: {error}") from None
    options = {
        "key": login or extra.get("aws_access_key_id"),
        "secret": password or extra.get("aws_secret_access_key"),
        "token": extra.get("aws_session_token"),
        "endpoint_url": own.get("endpoint_url", extra.get("endpoint_url")),
        "profile": extra.get("profile_name"),
        "client_kwargs": {name: extra[name] for name in ("region_name", "verify") if name in extra},
        "config_kwargs": config,
        "anon": is_unsigned,
    }
    return {name: value for name, value in options.items() if value}


def _run_shard() -> None:
    pipeline, request, shard, shards = pickle.load(sys.stdin.buffer)

    def end_with_the_task() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(1)

    threading.Thread(target=end_with_the_task, daemon=True).start()
    done = failures = 0
    logged_at = time.monotonic()

    def log(items: int, failed: int) -> None:
        nonlocal done, failures, logged_at
        done, failures = done + items, failures + failed
        if time.monotonic() - logged_at > LOG_EVERY_S:
            logged_at = time.monotonic()
            print(f"{done:,} items done, {failures:,} of them failed")

    try:
        with Workers(request.settings) as workers:
            steps.process(pipeline_named(pipeline), request, workers, log, shard, shards)
    except GazelineError as error:
        sys.exit(str(error))
    print(f"The shard is staged: {done:,} items, {failures:,} of them failed")


if __name__ == "__main__":
    _run_shard()
