"""The smallest pipeline: it counts the lines of files. A test adds it to a copy of Gazeline."""

from gazeline.engine.pipeline import Pipeline

PIPELINE = Pipeline(__name__, "Count lines.", "Text files.", ("counting",), ("line_counts",))
