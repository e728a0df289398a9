"""The saliency models, by name."""

import functools
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from importlib.resources import files as package_files

import numpy as np
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, given_image
from gazeline.inputs.locations import StrPath, absolute
from gazeline.saliency.itti import itti
from gazeline.saliency.maps import Map, density
from gazeline.saliency.network import Network
from gazeline.saliency.prior import position_prior
from gazeline.saliency.runtime import version_of
from gazeline.saliency.spectral import spectral_residual

Predict = Callable[[Rgb], Map]
"""Gives a non-negative map at the model's own resolution."""

SHIPPED = ("web", "road")


@dataclass(frozen=True)
class Model:
    predict: Predict
    version: str
    """Changes whenever the maps do, so that stored maps are not reused."""
    trained_on: dict[str, str] = field(default_factory=dict)
    start_video: Callable[[], Predict] | None = None
    """For a model with a memory: gives a function to call with each frame in turn."""
    is_for_pages: bool = False


def _unisal() -> Model:
    from gazeline.saliency.unisal import Unisal

    unisal = Unisal()
    return Model(unisal.still, "unisal-1", start_video=unisal.start_video)


def _network(data: bytes, name: str) -> Model:
    network = Network(data, name)
    card = network.card
    return Model(
        network.predict,
        version_of(data, name),
        card.trained_on,
        is_for_pages=card.scroll_decay is not None,
    )


MODELS: dict[str, Callable[[], Model]] = {
    "web": lambda: _network(network_file("web", Files()), "web"),
    "road": lambda: _network(network_file("road", Files()), "road"),
    "itti": lambda: Model(itti, "itti-1"),
    "spectral": lambda: Model(spectral_residual, "spectral-1"),
    "unisal": _unisal,
    "prior": lambda: Model(position_prior, "prior-1"),
}


def model_name(given: str) -> str:
    """One of `MODELS`, or the whole path of an ONNX file."""
    if given.lower().endswith(".onnx"):
        return absolute(given)
    if given not in MODELS:
        raise InputError(
            f"There is no model {given!r}. Choose from {', '.join(MODELS)}, or an .onnx file."
        )
    return given


def named_models(given: Iterable[str]) -> dict[str, str]:
    """Each `model_name`, by what tables call it: a file by its own name."""
    names = list(dict.fromkeys(map(model_name, given)))
    named = {name.rpartition("/")[2]: name for name in names}
    if len(named) < len(names):
        raise InputError("Two model files have the same name. Rename one.")
    return named


def network_file(name: str, files: Files) -> bytes:
    if name in SHIPPED:
        return (package_files("gazeline.saliency") / "weights" / f"{name}.onnx").read_bytes()
    return files.read(name)


def load_model(given: str, files: Files | None = None) -> Model:
    name = model_name(given)
    return (
        _named(name) if name in MODELS else _from_file(network_file(name, files or Files()), name)
    )


def check_model(name: str, files: Files) -> None:
    """Name what is wrong with a file or a download before any work starts."""
    if name == "unisal" or name not in MODELS:
        load_model(name, files)


_named = functools.cache(lambda name: MODELS[name]())
_from_file = functools.lru_cache(4)(_network)  # By content, since a file may be trained anew.


def predict_saliency(image: NDArray[np.generic] | StrPath, model: StrPath = "web") -> Map:
    """Predict where people look on a picture.

    Args:
        image: A grey, RGB or RGBA array, or a picture file.
        model: `web`, `road`, `itti`, `spectral`, `unisal`, `prior`, or an ONNX file.

    Returns:
        A float32 map of the image's height and width that sums to 1.

    Raises:
        InputError: The image cannot be read, or there is no such model.

    Example:
        >>> gazeline.predict_saliency("page.png").shape
        (900, 1280)
    """
    predict = load_model(os.fspath(model)).predict
    rgb = given_image(image)
    return density(predict(rgb), rgb.shape[1], rgb.shape[0])
