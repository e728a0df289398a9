"""`gazeline terms`."""

from typing import TYPE_CHECKING, Annotated, Any

from gazeline.cli import options
from gazeline.cli.options import option
from gazeline.cli.terminal import say
from gazeline.errors import InputError

if TYPE_CHECKING:
    from gazeline.store.run import Run

PAGES_SHOWN = 6


def terms(
    out: options.Out,
    sources: Annotated[
        list[str] | None,
        options.sources(
            "[SOURCE...]",
            "HTML, text or JSON Lines files, or folders. Without them, the store's pages.",
        ),
    ] = None,
    pages_run: Annotated[
        str | None, option("The pages run; by default the latest.", "Reading", "ID")
    ] = None,
    language: Annotated[
        str | None, option("en or ja; by default each page's own.", "Reading", "CODE")
    ] = None,
    text_field: Annotated[
        str | None, option("The JSON field with the text.", "Reading", "NAME")
    ] = None,
    top: Annotated[int | None, option("Terms for each page; by default 10.", "Terms", "N")] = None,
    vectors: Annotated[
        int | None, option("How many of them get a vector; by default 3.", "Terms", "N")
    ] = None,
    dictionary: Annotated[
        list[str] | None, option("More visual and auditory words. Repeatable.", "Terms", "FILE")
    ] = None,
    search: Annotated[
        str | None, option("embedded (the default), mediawiki or searxng.", "Terms", "NAME")
    ] = None,
    search_url: Annotated[str | None, option("That back end's address.", "Terms", "URL")] = None,
    explain: Annotated[
        str | None, option("Show this word's vector and background.", "One word", "WORD")
    ] = None,
    page: Annotated[str | None, option("The page that it stands in.", "One word", "URL")] = None,
    want: Annotated[
        str, option("How much text, image and audio; by default 1,1,1.", "One word", "T,V,A")
    ] = "1,1,1",
    plot: Annotated[str | None, option("Write the plot here, as SVG.", "One word", "FILE")] = None,
    run_id: options.RunId = None,
    scheduler: options.Scheduler = None,
    workers: options.Workers = None,
    config: options.Config = None,
    max_failure_rate: options.MaxFailureRate = None,
) -> None:
    """Say what pages are about, what their words mean, and whether people look there."""
    flags = {
        name: it for name, it in locals().items() if name not in ("explain", "page", "want", "plot")
    }
    from gazeline.cli.explain import explain_word, has_terms, wanted_vector
    from gazeline.cli.running import run_pipeline

    if (explain is None) != (page is None):
        raise InputError("--explain WORD and --page URL go together.")
    wanted, flags["dictionaries"] = wanted_vector(want), flags.pop("dictionary")
    if flags.pop("sources") or pages_run or explain is None or not has_terms(out):
        run_pipeline("terms", sources, flags, show_terms if explain is None else lambda *_: None)
    if explain is not None and page is not None:
        explain_word(explain, page, wanted, plot, flags)


def show_terms(run: "Run", record: dict[str, Any]) -> None:
    from gazeline.pipelines.terms.report import first_pages

    pages, statuses = first_pages(run, PAGES_SHOWN)
    for page in pages if statuses["ok"] <= PAGES_SHOWN else ():
        say(page["title"] or page["url"], "bold")
        shares = (it["attention_share"] for it in page["terms"])
        marks = ("" if it is None else f" ({it:.0%})" for it in shares)
        say(", ".join(it["term"] + mark for it, mark in zip(page["terms"], marks, strict=True)))
        say(page["extract"], "dim")
        say()
    say("Pages: " + ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()))
