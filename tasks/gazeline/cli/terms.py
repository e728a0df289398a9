"""`gazeline terms`, which can also explain one word."""

from typing import Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.errors import InputError
from gazeline.pipelines.terms import PIPELINE


def terms(
    out: options.Out,
    sources: Annotated[list[str] | None, options.sources(PIPELINE.sources)] = None,
    explain: Annotated[
        str | None, option("Show this word's vector and background.", "One word", "WORD")
    ] = None,
    page: Annotated[str | None, option("The page that it stands in.", "One word", "URL")] = None,
    want: Annotated[
        str | None, option("How much text, image and audio; by default 1,1,1.", "One word", "T,V,A")
    ] = None,
    plot: Annotated[str | None, option("Write the plot here, as SVG.", "One word", "FILE")] = None,
    run_id: options.RunId = None,
    config: options.Config = None,
    **settings: Any,
) -> None:
    from gazeline.cli.explain import explain_word, has_terms, wanted_vector
    from gazeline.cli.running import finish, run_to_the_end

    if (explain is None) != (page is None) or (explain is None and (want or plot)):
        raise InputError(
            "--explain WORD and --page URL go together, and --want and --plot need them."
        )
    wanted = wanted_vector(want or "1,1,1")
    if sources or settings["pages_run"] or explain is None or not has_terms(out):
        runner = run_to_the_end("terms", sources or [], out, settings, run_id, config)
        finish(runner, None if explain is None else lambda run: None)
    if explain is not None and page is not None:
        explain_word(explain, page, wanted, plot, out, run_id, settings, config)
