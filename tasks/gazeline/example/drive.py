"""A drawn drive past three billboards, with their boxes and a driver who does not exist."""

from pathlib import Path

import cv2
import numpy as np
import polars as pl

from gazeline.drawing import marks
from gazeline.inputs.images import Rgb
from gazeline.road.video import Clip

WIDTH, HEIGHT, FOCAL_PX, HORIZON_PX = 960, 540, 480, 280
SECONDS, FPS, SPEED_M_S = 8, 10, 14
BOARDS = (  # metres to the right and ahead, the words, their ground
    (11, 52, "EMBERLIGHT", (217, 72, 31)),
    (-15, 88, "LAKE CAMP", (20, 33, 58)),
    (20, 128, "HOT TEA", (0, 133, 102)),
)
GLANCES = ((0, 0.7, 3.0), (1, 4.2, 4.9))  # the board, from, to


def write_drive(folder: Path) -> tuple[Path, Path, Path]:
    """The clip, a folder of YOLO boxes, and the gaze."""
    video, labels = folder / "drawn-drive.mp4", folder / "boxes"
    gaze = folder / "synthetic-driver.csv"
    labels.mkdir(exist_ok=True)
    with video.open("wb") as file:
        clip = Clip(file, (WIDTH, HEIGHT))
        for frame in range(SECONDS * FPS):
            boxes = _boxes(frame / FPS)
            clip.add(_scene(frame / FPS, boxes), frame / FPS)
            rows = [
                np.r_[box[:2] + box[2:] / 2, box[2:]] / (2 * (WIDTH, HEIGHT))
                for box in boxes.values()
            ]
            np.savetxt(
                labels / f"{video.stem}_{frame + 1}.txt", np.reshape(rows, (-1, 4)), "0 %f %f %f %f"
            )
        clip.close()
    times = np.arange(SECONDS * 50) / 50
    points = np.array(list(map(_gaze, times))) + np.random.default_rng(0).normal(
        0, 2, (len(times), 2)
    )
    columns = {"time_ms": times * 1000, "x_px": points[:, 0], "y_px": points[:, 1]}
    pl.DataFrame({"participant": "synthetic-driver", **columns}).write_csv(gaze, float_precision=2)
    return video, labels, gaze


def _project(right_m: float, up_m: float, ahead_m: float) -> np.ndarray:
    return np.array(
        [WIDTH / 2 + FOCAL_PX * right_m / ahead_m, HORIZON_PX + FOCAL_PX * (1.4 - up_m) / ahead_m]
    )


def _boxes(time_s: float) -> dict[int, np.ndarray]:
    boxes = {}
    for number, (right_m, ahead_m, *_) in enumerate(BOARDS):
        if 5 < (left_m := ahead_m - SPEED_M_S * time_s) < 75:
            start, end = _project(right_m - 4, 7.5, left_m), _project(right_m + 4, 3.5, left_m)
            if start[0] > 0 and end[0] < WIDTH:
                boxes[number] = np.r_[start, end - start]
    return boxes


def _gaze(time_s: float) -> np.ndarray:
    for number, start_s, end_s in GLANCES:
        if start_s <= time_s < end_s and (box := _boxes(time_s).get(number)) is not None:
            return np.asarray(box[:2] + box[2:] / 2)
    return np.array([WIDTH / 2 + 25 * (int(time_s * 2) % 3 - 1), HORIZON_PX + 12])


def _scene(time_s: float, boxes: dict[int, np.ndarray]) -> Rgb:
    image = np.full((HEIGHT, WIDTH, 3), (126, 158, 96), np.uint8)
    image[:HORIZON_PX] = np.linspace((120, 170, 225), (222, 233, 242), HORIZON_PX)[:, None]

    def strip(
        left_m: float, right_m: float, near_m: float, far_m: float, colour: marks.Colour
    ) -> None:
        corners = [(left_m, near_m), (right_m, near_m), (right_m, far_m), (left_m, far_m)]
        cv2.fillConvexPoly(
            image, np.array([_project(x, 0, z) for x, z in corners], np.int32), colour, cv2.LINE_AA
        )

    strip(-5.5, 2.5, 1, 900, (84, 86, 94))
    for ahead_m in np.arange(12) * 10 - SPEED_M_S * time_s % 10:
        strip(-1.6, -1.4, max(1, ahead_m), max(1, ahead_m + 4), marks.WHITE)
    for number, box in sorted(boxes.items(), reverse=True):
        x, y, width, height = map(int, box)
        pole = x + width * 12 // 25, y, max(1, width // 25), height * 15 // 8
        cv2.rectangle(image, pole, (70, 70, 76), cv2.FILLED)
        face = np.full((200, 400, 3), BOARDS[number][3], np.uint8)
        words = BOARDS[number][2]
        left = 200 - marks.text_width(words, 52, 800) // 2
        marks.write(face, words, left, 118, marks.WHITE, size=52, weight=800)
        image[y : y + height, x : x + width] = cv2.resize(
            face, (width, height), interpolation=cv2.INTER_AREA
        )
    return image
