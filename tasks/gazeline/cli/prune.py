"""`gazeline prune`."""

import itertools
import re
import signal
import sys
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from gazeline.cli.options import StoreArgument, option
from gazeline.errors import InputError
from gazeline.pipelines import catalog
from gazeline.terminal import counted, say

if TYPE_CHECKING:
    from gazeline.store.prune import Pruning


def prune(
    store: StoreArgument,
    before: Annotated[
        str,
        option(
            "Drop the runs started before this: 2027-01-31 (UTC), or an age such as 30d.",
            None,
            "DATE",
        ),
    ],
    yes: Annotated[bool, option("Delete without asking.", None, None, "--yes")] = False,
    list_files: Annotated[
        bool, option("Name every file that would go.", None, None, "--list")
    ] = False,
) -> None:
    """Drop old runs, with the files that only they use. It first shows what would go."""
    from gazeline.store import prune as pruning
    from gazeline.store.reading import existing_store

    target, cutoff = existing_store(store), parse_cutoff(before)
    plan = pruning.plan_pruning(target, catalog(), cutoff)
    _preview(plan, list_files)
    signal.siginterrupt(signal.SIGINT, True)  # Polars has made Ctrl-C wait for the answer.
    if not yes and not (sys.stdin.isatty() and typer.confirm("Delete them?")):
        say("Nothing was deleted. Add --yes to delete.")
        return
    done = pruning.prune(target, catalog(), plan)
    say(f"Dropped {counted(len(done.runs), 'run')} and {counted(done.files.count, 'file')}.")
    if done.at_work and plan.files.count and not plan.at_work:
        say(_why_files_stay(done))


def _preview(plan: Pruning, list_files: bool) -> None:
    from rich.filesize import decimal

    from gazeline.store.prune import FileList

    for run_id, old in sorted(plan.runs.items(), key=lambda run: run[1].started_at):
        size = decimal(sum(entry.size for entry in old.files.values()))
        say(f"  {old.started_at:%Y-%m-%d %H:%M}  {run_id}  (tables and report: {size})")
    files = FileList() if plan.at_work else plan.files
    if list_files:
        own = (old.files for old in plan.runs.values())
        for names in itertools.chain(own, (entries for _, entries in files), [plan.scraps]):
            for name in names:
                say(f"  {name}", "dim")
    runs = f"{counted(len(plan.runs), 'run')} started before {plan.before:%Y-%m-%d %H:%M %Z}"
    amount = f"{counted(files.count, 'file')} ({decimal(files.size_bytes)})"
    say(f"To drop: {runs}, and {amount} that no other run uses.")
    if plan.approved:
        say(f"Kept, because approved: {', '.join(plan.approved)}.")
    if plan.scraps:
        say(f"Also {counted(len(plan.scraps), 'leftover')} of earlier commands in _staging/.")
    if plan.at_work and plan.files.count:
        say(_why_files_stay(plan))


def _why_files_stay(pruning: Pruning) -> str:
    return (
        "Pictures and captures stay until the next prune, because a run at work may be reusing "
        f"them: {', '.join(pruning.at_work)}."
    )


def parse_cutoff(text: str) -> datetime:
    if age := re.fullmatch(r"(\d{1,5}) ?(d|days?)", text.strip()):
        return datetime.now(UTC) - timedelta(days=int(age[1]))
    try:
        moment = datetime.fromisoformat(text.strip())
    except ValueError:
        raise InputError(
            f"{text!r} is not a date. Write it as YYYY-MM-DD, or as an age such as 30d."
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
