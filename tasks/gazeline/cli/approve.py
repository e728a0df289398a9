"""`gazeline approve`."""

from typing import Annotated

import typer

from gazeline.cli import options
from gazeline.errors import InputError
from gazeline.terminal import counted, say


def approve(
    run: Annotated[str, typer.Argument(help="A finished run of `pages`.", show_default=False)],
    out: options.Out,
    undo: Annotated[bool, options.option("Withdraw its approval.", None, None, "--undo")] = False,
) -> None:
    """Make a run the baseline. What differs from it is reported until it is mended or approved."""
    from gazeline.store import approvals
    from gazeline.store.reading import existing_store, finished_run

    chosen = finished_run(existing_store(out), run, "pages")
    if undo:
        approvals.withdraw(chosen)
        say(f"Run {run} is no longer approved.")
        return
    record = chosen.record() or {}
    if not (captured := record["items"] - (failed := record["items_failed"])):
        raise InputError(f"Run {run} has captured no page, so it cannot be a baseline.")
    approvals.approve(chosen)
    say(f"Run {run} is now the baseline of {counted(captured, 'page')}.")
    if failed:
        say(f"It lacks {counted(failed, 'failed page')}, whose baselines stay as they were.")
