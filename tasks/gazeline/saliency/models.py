"""The saliency models, by name."""

import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.inputs.files import Files, absolute
from gazeline.inputs.images import Rgb, as_rgb, decode_image
from gazeline.saliency.itti import itti
from gazeline.saliency.maps import Map, density
from gazeline.saliency.prior import position_prior, spectral_with_prior
from gazeline.saliency.spectral import spectral_residual


@dataclass(frozen=True)
class Model:
    predict: Callable[[Rgb], Map]
    """Gives a non-negative map at the model's own resolution."""
    version: str
    """Changes whenever the maps do, so that stored maps are not reused."""


MODELS = {
    "web": Model(spectral_with_prior, "web-1"),
    "itti": Model(itti, "itti-1"),
    "spectral": Model(spectral_residual, "spectral-1"),
    "prior": Model(position_prior, "prior-1"),
}


def load_model(name: str) -> Model:
    if name not in MODELS:
        raise InputError(f"There is no model {name!r}. Choose from {', '.join(MODELS)}.")
    return MODELS[name]


def predict_saliency(
    image: NDArray[np.generic] | str | os.PathLike[str], model: str = "web"
) -> Map:
    """Predict attention on an RGB array or a picture file.

    Returns a float32 map of the image's height and width that sums to 1.
    """
    predict = load_model(model).predict
    if isinstance(image, str | os.PathLike):
        location = absolute(os.fspath(image))
        rgb = decode_image(Files().read(location), location)
    else:
        rgb = as_rgb(np.asarray(image))
    return density(predict(rgb), rgb.shape[1], rgb.shape[0])
