"""`gazeline compare`."""

from typing import Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.errors import GazelineError

DEFAULT_STORE = "gazeline-compare"
Side = Annotated[str, options.sources("A URL, an HTML file, a picture, or a run of the store.", "")]


def compare(
    before: Side,
    after: Side,
    out: Annotated[
        str, option(f"The store; by default ./{DEFAULT_STORE}.", None, "STORE")
    ] = DEFAULT_STORE,
    config: options.Config = None,
    **settings: Any,
) -> None:
    """Say which elements appeared, vanished, gained or lost attention between two pages or runs."""
    from gazeline.cli.running import finish, run_to_the_end
    from gazeline.crawl.sites import SiteSettings
    from gazeline.pipelines.pages.printing import print_comparison
    from gazeline.store.reading import finished_runs, first_failures
    from gazeline.store.store import Store

    runs, baseline = {run.id for run in finished_runs(Store.at(out))}, before
    settings["journeys"] = []
    if before not in runs:
        first = run_to_the_end(
            "pages", [before], out, settings | {"watches": [], "webhook": ""}, config=config
        )
        run, record = first.request.run, first.record()
        if record["items"] == record["items_failed"]:
            [failure], _ = first_failures(run, 1)
            raise GazelineError(f"{failure['item']} could not be captured: {failure['cause']}")
        baseline = run.id
    if after in runs:
        used = () if before in runs else SiteSettings.model_fields
        settings = {name: settings[name] for name in settings if name not in used}
        settings["from_run"] = after
    sources, settings["baseline"] = [] if after in runs else [after], baseline
    finish(run_to_the_end("pages", sources, out, settings, config=config), print_comparison)
