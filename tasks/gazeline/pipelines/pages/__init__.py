"""The `pages` pipeline: catalogue, capture, saliency, score, compare, draw."""

from gazeline.engine.pipeline import Pipeline

PIPELINE = Pipeline(
    package=__name__,
    summary="Capture pages, predict attention on them, and rank their elements.",
    sources="URLs, sitemaps, catalogues, HTML files, pictures or folders.",
    round_names=("scoring",),
    main_tables=("pages", "elements", "scanpaths", "element_changes", "watches", "findings"),
    schedule="0 2 * * *",
)
