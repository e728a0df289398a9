"""The paper's YOLOv5, through Ultralytics' `yolo` command.

Ultralytics is under the AGPL and brings a second OpenCV, so it has an environment of its own.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from gazeline.drawing.marks import encode_jpeg
from gazeline.errors import GazelineError, InputError
from gazeline.training.detector.scenes import BRIGHTNESS, ROTATION_DEG, Scenes

BATCH, SIDE_PX = 8, 640
ON_COCO, UNTRAINED = "yolov5su.pt", "yolov5s.yaml"


def train_yolov5(
    command: str | None, start: str, stages: Sequence[Scenes], steps: int, seed: int
) -> bytes:
    if not (program := shutil.which(command or "")):
        raise InputError(
            "YOLOv5 needs Ultralytics in an environment of its own: python -m venv yolo && "
            "yolo/bin/pip install ultralytics onnx. Then add --yolo yolo/bin/yolo."
        )
    with tempfile.TemporaryDirectory(prefix="gazeline-") as scratch:
        # Offline, it sends no analytics and installs nothing. It still fetches named weights.
        quiet = {"YOLO_CONFIG_DIR": scratch, "YOLO_OFFLINE": "true", "YOLO_AUTOINSTALL": "false"}

        def yolo(*words: str, **options: object) -> None:
            pairs = (f"{name}={value}" for name, value in options.items())
            arguments = [str(Path(program).absolute()), *words, *pairs]
            if subprocess.run(
                arguments, cwd=scratch, env=os.environ | quiet, stdout=sys.stderr
            ).returncode:
                raise GazelineError(f"`yolo {words[0]}` failed. Its own words are above.")

        yolo("settings", sync=False)
        # It would fetch this font even offline, for plots that are not drawn.
        for settings in Path(scratch).rglob("settings.json"):
            settings.with_name("Arial.ttf").touch()
        weights = str(Path(start).resolve()) if Path(start).exists() else start
        for number, scenes in enumerate(stages):
            data = _write_set(Path(scratch, f"set-{number}"), scenes)
            epochs = max(1, round(steps * BATCH / len(scenes)))
            size = {"epochs": epochs, "batch": BATCH, "imgsz": SIDE_PX, "seed": seed}
            home = {"project": scratch, "name": f"stage-{number}", "plots": False, "val": False}
            augmentation = {"degrees": ROTATION_DEG, "hsv_v": BRIGHTNESS}
            yolo("train", model=weights, data=data, **augmentation, **size, **home)
            weights = f"{scratch}/stage-{number}/weights/last.pt"
        yolo("export", model=weights, format="onnx", imgsz=SIDE_PX, simplify=False)
        return Path(weights).with_suffix(".onnx").read_bytes()


def _write_set(folder: Path, scenes: Scenes) -> Path:
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for number in range(len(scenes)):
        scene = scenes.read(number)
        edges = (scene.edges[~scene.doubtful] / (scene.image.shape[1::-1] * 2)).clip(0, 1)
        boxes = np.hstack([(edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2]])
        (folder / f"images/{number}.jpg").write_bytes(encode_jpeg(scene.image))
        np.savetxt(folder / f"labels/{number}.txt", boxes, "0 %f %f %f %f")
    # It insists on a set to validate with. Our own held-out pictures never reach it.
    (folder / "val.txt").write_text("./images/0.jpg\n")
    (folder / "data.yaml").write_text("train: images\nval: val.txt\nnames: [billboard]\n")
    return folder / "data.yaml"
