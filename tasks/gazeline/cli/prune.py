"""`gazeline prune`."""

import re
import sys
from datetime import UTC, datetime, timedelta
from typing import Annotated

import typer

from gazeline.cli.options import StoreArgument, option
from gazeline.cli.terminal import counted, say
from gazeline.errors import InputError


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
) -> None:
    """Drop old runs, with the files that only they use. It first shows what would go."""
    from rich.filesize import decimal

    from gazeline.store import prune as pruning
    from gazeline.store.reading import existing_store

    target, cutoff = existing_store(store), parse_cutoff(before)
    preview = pruning.prune(target, cutoff, delete=False)
    for run_id, started_at in sorted(preview.runs.items(), key=lambda run: run[1]):
        say(f"  {started_at:%Y-%m-%d %H:%M}  {run_id}")
    amount = (
        f"{counted(preview.files, 'file')} ({decimal(preview.size_bytes)}) that no other run uses"
    )
    runs = f"{counted(len(preview.runs), 'run')} started before {cutoff:%Y-%m-%d %H:%M %Z}"
    say(f"To drop: {runs}, and {amount}.")
    if not yes and not (sys.stdin.isatty() and typer.confirm("Delete them?")):
        say("Nothing was deleted. Add --yes to delete.")
        return
    done = pruning.prune(target, cutoff, delete=True)
    if done.at_work and done.files:
        say(
            f"Dropped {counted(len(done.runs), 'run')}. Their files stay until the next prune, "
            f"because a run at work may be reusing them: {', '.join(done.at_work)}."
        )
    else:
        say(f"Dropped {counted(len(done.runs), 'run')} and {counted(done.files, 'file')}.")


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
