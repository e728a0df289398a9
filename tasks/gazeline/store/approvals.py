"""The runs that someone has approved as baselines. Each has a small file in `approvals/`."""

import json
import logging
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from gazeline.errors import InputError
from gazeline.layout import APPROVALS, RUN_ID
from gazeline.store.run import Run
from gazeline.store.store import BadFileError, Store

_KEY = "gazeline_approved_at"

logger = logging.getLogger(__name__)


def approve(run: Run) -> None:
    """Approving a run again puts it before the others."""
    if run.store.exists(_name(run)):
        _refuse_foreign(run)
    record = {"run_id": run.id, _KEY: datetime.now(UTC).isoformat()}
    run.store.put(_name(run), json.dumps(record).encode())


def withdraw(run: Run) -> None:
    if not run.store.exists(_name(run)):
        raise InputError(f"Run {run.id} is not approved.")
    _refuse_foreign(run)
    run.store.remove([_name(run)])


def claimed_ids(store: Store) -> set[str]:
    """Of the runs that have a file there, whether or not it can be read."""
    with suppress(BadFileError):
        return {
            name[:-5] for name in store.names(APPROVALS) if re.fullmatch(rf"{RUN_ID}\.json", name)
        }
    return set()


def approved_first(
    store: Store, records: list[dict[str, Any]]
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """The approved ones among rows of `runs`, the latest approval first; and the others."""
    claimed, times = claimed_ids(store), {}
    for run in (Run(store, record["run_id"]) for record in records if record["run_id"] in claimed):
        if moment := _approved_at(run):
            times[run.id] = moment
        else:
            logger.warning(
                "%s cannot be read, so run %s is no baseline.", store.path(_name(run)), run.id
            )
    approved = sorted(
        (own for own in records if own["run_id"] in times), key=lambda own: times[own["run_id"]]
    )
    return approved[::-1], [own for own in records if own["run_id"] not in times]


def _name(run: Run) -> str:
    return f"{APPROVALS}/{run.id}.json"


def _approved_at(run: Run) -> datetime | None:
    with suppress(BadFileError, ValueError, KeyError, TypeError):
        return datetime.fromisoformat(json.loads(run.store.get(_name(run), 0, 1000))[_KEY])
    return None


def _refuse_foreign(run: Run) -> None:
    if not _approved_at(run):
        raise InputError(
            f"Gazeline cannot tell that it wrote {run.store.path(_name(run))}. Move that file."
        )
