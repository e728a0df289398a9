"""`gazeline report`."""

import re
import shutil
from pathlib import Path
from typing import Annotated

from gazeline.cli.options import StoreArgument, option
from gazeline.cli.terminal import say
from gazeline.errors import GazelineError, InputError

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
    from gazeline.inputs.files import is_s3
    from gazeline.pipelines.reports import STORE_FROM_REPORT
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
    try:
        copy.mkdir(parents=True, exist_ok=True)
        for picture in set(link.findall(html)):
            (copy / picture).parent.mkdir(parents=True, exist_ok=True)
            with source.open(picture) as file, (copy / picture).open("wb") as twin:
                shutil.copyfileobj(file, twin)
        (copy / "report.html").write_text(link.sub(r'\1"', html), "utf-8")
    except OSError as error:
        raise GazelineError(f"Cannot write to {copy}: {error.strerror}.") from None
    say(str(copy / "report.html"))
