from gazeline.store.table import LONG, TEXT, Column, table

LINE_COUNTS = table(
    "line_counts",
    "One row for each file.",
    ("file",),
    Column("file", TEXT, "As given."),
    Column("lines", LONG, "Its lines."),
)
