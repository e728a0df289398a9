"""`gazeline retry`."""

import json
from typing import Annotated, Any

import typer

from gazeline.cli import options
from gazeline.errors import InputError
from gazeline.pipelines import PIPELINES
from gazeline.redaction import MASK
from gazeline.terminal import say


def retry(
    run: Annotated[str, typer.Argument(help="A finished run of the store.", show_default=False)],
    out: options.Out,
    sources: Annotated[
        list[str] | None,
        options.sources("The run's sources again, if they held secrets."),
    ] = None,
    run_id: options.RunId = None,
    config: options.Config = None,
    **settings: Any,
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
    name, given = record["pipeline"], _settings_of(record, config)
    if "retry_of" in PIPELINES[name].settings.model_fields:
        given["retry_of"] = run
    else:
        say(f"The results of `{name}` depend on all its items, so all are done again.", "dim")
    given |= {key: value for key, value in settings.items() if value is not None}
    finish(run_to_the_end(name, sources or record["sources"], out, given, run_id, config))


def _settings_of(record: dict[str, Any], config: str | None) -> dict[str, Any]:
    """The run's settings, but for those with secrets. These must come from where they came from."""
    from gazeline.pipelines.config import load_settings

    recorded: dict[str, Any] = json.loads(record["settings"])
    # The record does not say which of a site's settings are its own.
    partial = {
        name
        for name, value in recorded.items()
        if value and (name in ("sites", "journeys") or MASK in json.dumps(value))
    }
    flags = {name: value for name, value in recorded.items() if name not in partial}
    given = load_settings(PIPELINES[record["pipeline"]], flags, config).recorded()
    for name in partial:
        if not given[name]:
            raise InputError(
                f"Run {record['run_id']} had the setting `{name}`, which is not stored whole. "
                "Give its settings file with --config."
            )
    return flags
