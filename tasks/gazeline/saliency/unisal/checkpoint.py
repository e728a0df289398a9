"""The authors' checkpoint as NumPy arrays. It needs no PyTorch, and can run no code."""

import hashlib
import io
import os
import pickle
import urllib.request
from collections import OrderedDict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazeline.errors import GazelineError, InputError

COMMIT = "0440df77f6fb4c93bb6f5ba1aa8cf543061ffc56"
PATH = "training_runs/pretrained_unisal/weights_best.pth"
URL = f"https://raw.githubusercontent.com/rdroste/unisal/{COMMIT}/{PATH}"
SHA256 = "4a9157411f1741d588b15670d15295e998805648b8b6348599fe447298338481"
FOLDER_VARIABLE = "GAZELINE_UNISAL_DIR"
MOST_BYTES = 2**25

Weights = dict[str, NDArray[Any]]


def authors_checkpoint() -> bytes:
    """From the user's folder, which may be a copy of the repository, or else from its authors."""
    if origin := os.environ.get(FOLDER_VARIABLE):
        folder = Path(origin).expanduser()
        path = next(filter(Path.is_file, (folder, folder / PATH, folder / Path(PATH).name)), None)
        if path is None:
            raise InputError(f"{FOLDER_VARIABLE} is {origin}, which holds no weights_best.pth.")
        data = path.read_bytes()
    else:
        try:
            with urllib.request.urlopen(origin := URL, timeout=60) as response:
                data = response.read(MOST_BYTES)
        except OSError as error:
            raise GazelineError(
                f"UNISAL's weights could not be fetched ({error}). Get {URL} by other means, and "
                f"set {FOLDER_VARIABLE} to its folder."
            ) from None
    if hashlib.sha256(data).hexdigest() != SHA256:
        raise InputError(f"The checkpoint from {origin} is not the authors': its SHA-256 differs.")
    return bytes(data)


def read_weights(data: bytes) -> Weights:
    """PyTorch's older format: five pickles, and then each storage with its length."""
    stream = io.BytesIO(data)
    *_, tensors, order = [_Reader(stream).load() for _ in range(5)]
    types, storages = dict(storage for storage, *_ in tensors.values()), {}
    for key in order:
        length = int.from_bytes(stream.read(8), "little") * types[key].itemsize
        storages[key] = np.frombuffer(stream.read(length), types[key])
    return {
        name: storages[key][np.tensordot(strides, np.indices(shape), 1).astype(int) + offset]
        for name, ((key, _), offset, shape, strides) in tensors.items()
    }


class _Reader(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        allowed = {
            "collections.OrderedDict": OrderedDict,
            "torch._utils._rebuild_tensor_v2": lambda *parts: parts[:4],
            "torch.FloatStorage": np.dtype("<f4"),
            "torch.LongStorage": np.dtype("<i8"),
        }
        if f"{module}.{name}" not in allowed:
            raise InputError(f"The checkpoint holds {module}.{name}, which is not a tensor.")
        return allowed[f"{module}.{name}"]

    def persistent_load(self, reference: tuple[Any, ...]) -> Any:
        _, kind, key, *_ = reference
        return key, kind
