"""Which of a set's or a detector's classes are billboards."""

import posixpath
import re
from collections.abc import Mapping

import yaml

from gazeline.errors import InputError
from gazeline.inputs.files import Files

_BILLBOARD = re.compile(r"billboard|hoarding|advert|(?<![a-z])ads?(?![a-z])", re.IGNORECASE)
_DENIED = re.compile(r"(?<![a-z])no[nt]?[\W_]?(billboard|hoarding|ad)", re.IGNORECASE)
_NAMES_FILE = re.compile(r"classes\.txt|obj\.names|_darknet\.labels|.+\.ya?ml", re.IGNORECASE)
_INNER_FOLDER = re.compile(r"labels|(train|val|valid|test)\d*", re.IGNORECASE)


def is_billboard(name: str) -> bool:
    return bool(_BILLBOARD.search(name)) and not _DENIED.search(name)


def billboard_classes[K](names: Mapping[K, str], whose: str) -> set[K]:
    """The only class, or else those that are named like a billboard."""
    wanted = {key for key, name in names.items() if len(names) == 1 or is_billboard(name)}
    if names and not wanted:
        shown = ", ".join(list(names.values())[:8]) + ", ..." * (len(names) > 8)
        raise InputError(
            f"{whose} has several classes ({shown}), and none is named like a billboard. "
            "Put `billboard` in the name of each that is one; for YOLO labels, in data.yaml."
        )
    return wanted


def yolo_class_names(files: Files, folder: str) -> dict[int, str]:
    """From a folder of labels or, where that is `train/labels` or the like, from above it."""
    for name in filter(_NAMES_FILE.fullmatch, files.names_in(folder)):
        text = files.read_text(f"{folder}/{name}")
        if not name.lower().endswith((".yaml", ".yml")):
            return dict(enumerate(text.rstrip().splitlines()))
        try:
            names = yaml.load(text, yaml.BaseLoader)["names"]
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(number): own for number, own in pairs if isinstance(own, str)}
        except KeyError, TypeError:
            continue  # It is not a data set's.
        except (yaml.YAMLError, ValueError, RecursionError) as error:
            raise InputError(f"{folder}/{name} cannot be read: {error}") from None
    above, name = posixpath.split(folder)
    return yolo_class_names(files, above) if _INNER_FOLDER.fullmatch(name) else {}
