"""The participant that a file's path names."""

import re

from gazeline.gaze.export import Export

_SAYS_NOTHING = re.compile(r"(?i)(raw_?)?(gaze|gaze_?data|gaze_positions|samples|fixations|data)")


def name_participant(export: Export) -> None:
    """The user's pattern comes before what the file says."""
    if pattern := export.options.participant_from:
        before, after = (
            re.escape(part).replace(r"\*", "[^/]*") for part in pattern.split("{participant}")
        )
        found = re.search(f"(?:^|/){before}([^/]+?){after}$", export.source.location, re.IGNORECASE)
        if not found:
            raise export.error(
                f"its path does not end like {pattern}, which `participant_from` gives."
            )
        for viewing in export.viewings:
            viewing.participant = found[1]


def folders_as_participants(locations: list[str]) -> dict[str, str]:
    """Files that are all called `gaze.csv`, or the like, belong to the folders that they are in."""
    paths = [
        own.split("/")
        for own in locations
        if _SAYS_NOTHING.fullmatch(own.rpartition("/")[2].partition(".")[0])
    ]
    levels = zip(*(path[:-1] for path in paths), strict=False)
    depth = next((at for at, names in enumerate(levels) if len(set(names)) > 1), None)
    return {} if depth is None else {"/".join(path): path[depth] for path in paths}
