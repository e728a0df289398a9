"""The `terms` pipeline: extract by page, index by shard, then search and weight by page."""

from gazeline.engine.pipeline import Pipeline

PIPELINE = Pipeline(
    package=__name__,
    summary="Say what pages are about, what their words mean, and whether people look there.",
    sources="HTML, text or JSON Lines files, or folders. Without them, the store's pages.",
    round_names=("extraction", "indexing", "weighting"),
    main_tables=("page_terms", "term_vectors", "term_background"),
    follows="pages",
)
