"""`gazeline report`."""

import re
import shutil
from pathlib import Path
from typing import IO, Annotated

from gazeline.cli.options import StoreArgument, option
from gazeline.cli.outputs import refuse_foreign, write_output
from gazeline.errors import GazelineError, InputError
from gazeline.terminal import say

DEFAULT_COPY = "gazeline-report"


def report(
    store: StoreArgument,
    run_id: Annotated[str | None, option("The run; by default the latest.", None, "ID")] = None,
    out: Annotated[
        str | None,
        option(
            f"Copy it here with its pictures, to share. For a store on S3: ./{DEFAULT_COPY}.",
            None,
            "FOLDER",
        ),
    ] = None,
) -> None:
    """Say where a run's report is, or make a copy of it that stands alone."""
    from gazeline.engine.views import STORE_FROM_REPORT
    from gazeline.inputs.locations import is_s3
    from gazeline.store.ownership import is_report
    from gazeline.store.reading import existing_store, latest_run
    from gazeline.store.run import Run

    source = existing_store(store)
    run = Run(source, run_id) if run_id else latest_run(source)
    if run.record() is None:
        raise InputError(f"{source.url} has no finished run {run_id}.")
    name = run.report_name
    if out is None and not is_s3(source.url):
        say(source.path(name))
        return
    copy, html = Path(out or DEFAULT_COPY).resolve(), source.get(name).decode()
    link = re.compile(
        rf'(?<=="){re.escape(STORE_FROM_REPORT)}((?:files|reports)/\w[^/"]*/\w[\w-]*\.\w+)"'
    )
    refuse_foreign(copy / "report.html", is_report)
    try:
        copy.mkdir(parents=True, exist_ok=True)
        for picture in sorted(set(link.findall(html))):
            (copy / picture).parent.mkdir(parents=True, exist_ok=True)
            with source.open(picture) as file:
                _copy_new(file, copy / picture)
    except OSError as error:
        raise GazelineError(f"Cannot write to {copy}: {error.strerror}.") from None
    if (page := copy / "report.html") != Path(source.path(name)):
        write_output(page, link.sub(r'\1"', html).encode(), is_report)
    say(str(page))


def _copy_new(file: IO[bytes], path: Path) -> None:
    """A file that is there already must be this one, or the start of it."""
    with path.open("a+b") as twin:
        twin.seek(0)
        while piece := twin.read(2**20):
            if piece != file.read(len(piece)):
                raise InputError(f"{path} exists, and is another file. Name another folder.")
        shutil.copyfileobj(file, twin)
