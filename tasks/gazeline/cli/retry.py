"""`gazeline retry`."""

import json
from typing import Annotated, Any

import typer

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.pages import show_results
from gazeline.cli.terminal import say
from gazeline.errors import InputError
from gazeline.redaction import MASK


def retry(
    run: Annotated[str, typer.Argument(help="A finished run of the store.", show_default=False)],
    out: options.Out,
    sources: Annotated[
        list[str] | None,
        options.sources("[SOURCE...]", "The run's sources again, if they held secrets."),
    ] = None,
    timeout: Annotated[
        float | None, option("Another time limit for a page.", None, "SECONDS")
    ] = None,
    run_id: options.RunId = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
    max_failure_rate: options.MaxFailureRate = None,
) -> None:
    """Try a finished run's failed items again, as a new run with the same settings."""
    from gazeline.cli.running import finish, run_to_the_end
    from gazeline.store.reading import existing_store
    from gazeline.store.run import Run

    store = existing_store(out)
    if (record := Run(store, run).record()) is None:
        raise InputError(
            f"{store.url} has no finished run {run}. To resume one that was stopped, repeat its "
            "command with --run-id."
        )
    if not record["items_failed"]:
        say(f"Nothing failed in run {run}.")
        return
    if captured_in := json.loads(record["settings"]).get("from_run"):
        raise InputError(f"Run {run} only scored the captures of {captured_in}. Retry that one.")
    if not sources and any(MASK in source for source in record["sources"]):
        raise InputError(f"The sources of run {run} held secrets. Give them again, after {run}.")
    name, flags = record["pipeline"], _settings_of(record, config)
    if name == "pages":
        flags |= {"retry_of": run} | ({"timeout_s": timeout} if timeout else {})
    else:
        say(f"The results of `{name}` depend on all its items, so all are done again.", "dim")
    flags |= {"out": out, "run_id": run_id, "config": config, "max_failure_rate": max_failure_rate}
    flags |= {"scheduler": scheduler, "workers": workers}
    request, done = run_to_the_end(name, sources or record["sources"], flags)
    if name == "pages":
        show_results(request.run, done)
    finish(name, request, done)


def _settings_of(record: dict[str, Any], config: str | None) -> dict[str, Any]:
    """The run's settings, but for those with secrets. These must come from where they came from."""
    from gazeline.pipelines import pipeline_named

    recorded: dict[str, Any] = json.loads(record["settings"])
    # The record does not say which of a site's settings are its own.
    partial = {
        name
        for name, value in recorded.items()
        if value and (name == "sites" or MASK in json.dumps(value))
    }
    flags = {name: value for name, value in recorded.items() if name not in partial}
    given = pipeline_named(record["pipeline"]).settings.load(flags, config).recorded()
    for name in partial:
        if not given[name]:
            raise InputError(
                f"Run {record['run_id']} had the setting `{name}`, which is not stored whole. "
                "Give its settings file with --config."
            )
    return flags
