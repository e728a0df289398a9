"""The smallest pipeline: it counts the lines of files. A test adds it to a copy of Gazeline."""

from gazeline.engine.pipeline import Pipeline
from gazeline.engine.settings import Settings


class LinesSettings(Settings):
    TITLE = "Lines"

    shortest: int = 1
    """Count only the lines with so many characters."""


PIPELINE = Pipeline(
    __name__, "Count lines.", "Text files.", LinesSettings, ("counting",), ("line_counts",)
)
