"""The tables of the `terms` pipeline."""

import pyarrow as pa

from gazeline.store.table import (
    INT,
    REAL,
    TEXT,
    Column,
    file_column,
    optional,
    table,
)

PAGE_ID = Column("page_id", TEXT, "As in `pages`; for a file or a record, made from its address.")
TERM = Column("term", TEXT, "The term, as the page first writes it.")

TERM_PAGES = table(
    "term_pages",
    "One row for each page, file or record that `terms` was given.",
    ("page_id",),
    PAGE_ID,
    Column("url", TEXT, "Its URL or file. A record without a URL is `FILE#ID`."),
    Column("status", TEXT, "`ok`, `no_text`, `other_language`, or the kind of failure."),
    optional("title", TEXT, "Its title."),
    optional("language", TEXT, "The language in which it was read, or else seems to be."),
    optional("principal_term", TEXT, "What it is about."),
    optional("extract", TEXT, "The one or two sentences that hold most of its terms."),
    optional("image_names", pa.list_(TEXT), "From alt text and captions."),
    optional("audio_names", pa.list_(TEXT), "From the text around each sound."),
    optional("pages_run_id", TEXT, "The run of `pages` that captured it."),
    optional("viewport", TEXT, "The viewport of that capture."),
    file_column("summary_map_path", "The summary map of that capture, if its run drew one."),
)

PAGE_TERMS = table(
    "page_terms",
    "The top terms of each page.",
    ("page_id", "term"),
    PAGE_ID,
    TERM,
    Column("rank", INT, "1 for the principal term; then the related terms by weight."),
    Column("count", INT, "Its uses in the main text."),
    Column("weight", REAL, "Its TF-IDF, adjusted for place and form. Compare within a page."),
    Column("visual", pa.bool_(), "Whether it names something seen."),
    Column("auditory", pa.bool_(), "Whether it names something heard."),
    optional(
        "attention_share",
        REAL,
        "The predicted attention on the ranked elements that hold it, 0 to 1, as a mean over "
        "the captured screenfuls. Null without a capture.",
    ),
    optional("first_screen_share", REAL, "The same on the first screenful alone."),
)

TERM_VECTORS = table(
    "term_vectors",
    "The characteristic vector of each page's first terms. 1 is as much as the mean search result.",
    ("page_id", "term"),
    PAGE_ID,
    TERM,
    Column("query", pa.list_(TEXT), "The phrases that were searched for."),
    Column("results", INT, "How many other pages were found and weighed."),
    optional("v1", REAL, "The linguistic value."),
    optional("v2", REAL, "The visual value."),
    optional("v3", REAL, "The auditory value."),
    optional("reason", TEXT, "Why a value is null."),
)

RELATED_TERMS = table(
    "related_terms",
    "The heaviest terms of each kind in the snippets of a term's search results.",
    ("page_id", "term", "kind", "rank"),
    PAGE_ID,
    TERM,
    Column("kind", TEXT, "`linguistic`, `visual` or `auditory`."),
    Column("rank", INT, "From 1 within its kind, by weight in the snippets."),
    Column("related_term", TEXT, "The term that goes with `term`."),
    Column("page_weight", REAL, "Its TF-IDF in the page."),
    Column("result_weight", REAL, "Its mean TF-IDF in one result."),
    Column("x", REAL, "Its place on the linguistic axis of the plot, 0 to 1."),
    Column("y", REAL, "Its place on the visual axis."),
    Column("z", REAL, "Its place on the auditory axis."),
)

TERM_BACKGROUND = table(
    "term_background",
    "Texts, images and sounds of other pages that add to what a page says of a term.",
    ("page_id", "term", "number"),
    PAGE_ID,
    TERM,
    Column("number", INT, "From 1, in the order of the search results."),
    Column("kind", TEXT, "`text`, `image` or `audio`."),
    Column("text", TEXT, "The snippet, or the name of the image or sound."),
    Column("url", TEXT, "The page that has it."),
    Column("title", TEXT, "That page's title."),
    optional("media_url", TEXT, "The address of the image or sound."),
    Column("linguistic_gain", REAL, "What that page has more of, in the terms this one lacks."),
    Column("visual_gain", REAL, "The same for the visual terms."),
    Column("auditory_gain", REAL, "The same for the auditory terms."),
)

TERM_INDEXES = table(
    "term_indexes",
    "The shards of a run's search index, which `--explain` reads.",
    ("shard",),
    Column("shard", INT, "From 0."),
    Column("pages", INT, "How many pages it covers."),
    file_column("index_path", "The shard, an SQLite file."),
)
