"""`gazeline demo`."""

import os
import tempfile
from pathlib import Path
from typing import Any

from gazeline.cli.options import Out
from gazeline.errors import GazelineError, InputError
from gazeline.terminal import say

PAGES_SHOWN = 2


def demo(out: Out = "demo-store") -> None:
    """Run every pipeline on inputs of Gazeline's own, into ./demo-store. It needs no network."""
    from gazeline.cli.running import run_to_the_end
    from gazeline.example import drive, shop
    from gazeline.pipelines.pages.printing import print_changes, print_top_elements, print_watches
    from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
    from gazeline.store.approvals import approve
    from gazeline.store.reading import first_failures, read_rows
    from gazeline.store.run import Run, new_run_id

    if "://" in out:
        raise InputError("The demo's store must be a folder.")
    inputs, stamp = Path(out, "inputs").expanduser(), new_run_id()[-4:]
    if os.path.lexists(inputs):  # What is in it may be the user's.
        inputs = Path(tempfile.mkdtemp(prefix="inputs-", dir=inputs.parent))

    def run(name: str, run_id: str, sources: list[str], **settings: Any) -> Run:
        done = run_to_the_end(
            name, sources, out, settings, f"{run_id}-{stamp}", os.devnull
        ).request.run
        for failure in first_failures(done, 1)[0]:
            raise GazelineError(
                f"{failure['item']} failed: {failure['cause']} Try `gazeline doctor`."
            )
        return done

    shop.write_site(inputs, with_sale=False)
    first = run("pages", "mock-up-a", [shop.write_mock_up(inputs / "mock-up-a.svg", True)])
    second = shop.write_mock_up(inputs / "mock-up-b.svg", False)
    run("pages", "mock-up-b", [second], baseline=first.id)
    nightly = {"offline": True, "journeys": [shop.journey(inputs)], "watches": shop.WATCHES}
    approve(run("pages", "before-the-sale", shop.write_site(inputs, with_sale=False), **nightly))
    pages = run("pages", "with-the-sale", shop.write_site(inputs, with_sale=True), **nightly)
    desktop = read_rows(pages, PAGES).filter(viewport="desktop")["page_id", "url"]
    ranked = read_rows(pages, ELEMENTS).drop_nulls("rank")
    export, study = shop.write_study(inputs, ranked.join(desktop, "page_id", maintain_order="left"))
    run("gaze", "synthetic-gaze", [export], pages_run=pages.id, models=["web", "itti"], **study)
    video, boxes, driver = map(str, drive.write_drive(inputs))
    run("drives", "drawn-drive-synthetic-gaze", [video], boxes=boxes, gaze=driver, video=True)
    run("terms", "terms", [], pages_run=pages.id, vectors=10)
    say()
    print_top_elements(pages, PAGES_SHOWN)
    say("On the second night, a banner went up on the shop page:")
    print_changes(pages, 5)
    print_watches(pages)
    say()
    say("The gaze in this store is synthetic, and says nothing of how good the models are.", "dim")
    say(f"Report: {pages.store.path(pages.report_name)}")
    say(f"Dashboard: gazeline dashboard {out}")
