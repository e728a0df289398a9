"""Set adverts into road scenes in perspective, as small as a driver sees them.

Direction signs and scraps of other scenes are set in the same way, without a label. Otherwise the
detector would learn to find the pasting.
"""

import string

import cv2
import numpy as np
from numpy.random import Generator

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import Boxes, overlap_px
from gazeline.training.detector.scenes import Scene, Scenes

SIDE_PX = (15, 130)
_BLUES = ((15, 65, 165), (25, 85, 175))
SIGN_COLOURS = (*_BLUES, (10, 105, 70), (30, 55, 120), (105, 60, 35), (235, 235, 230))


def with_pasted(scene: Scene, scenes: Scenes, count: int, random: Generator) -> Scene:
    image, edges, doubtful = scene.image, scene.edges, scene.doubtful
    taken = edges
    for kind in random.choice(["advert", "sign", "scrap"], count, p=[0.55, 0.25, 0.2]):
        face = _sign(random) if kind == "sign" else _cut_out(scenes, kind == "advert", random)
        if (
            face is not None
            and (box := _paste(image, face, taken, kind != "scrap", random)) is not None
        ):
            taken = np.vstack([taken, box])
            if kind == "advert":
                edges, doubtful = np.vstack([edges, box]), np.r_[doubtful, False]
    return Scene(image, edges, doubtful)


def paste_sign(image: Rgb, taken: Boxes, random: Generator) -> Boxes | None:
    """Returns its corners, if it found room."""
    return _paste(image, _sign(random), taken, True, random)


def _cut_out(scenes: Scenes, advert: bool, random: Generator) -> Rgb | None:
    scene = scenes.read(int(random.choice(scenes.with_boards))) if advert else scenes.any(random)
    if advert:
        box = scene.edges[random.choice(np.flatnonzero(~scene.doubtful))]
        size = (box[2:] - box[:2]) * random.uniform(0.82, 0.95)
        size[0] = (
            min(size[0], size[1] * random.uniform(0.55, 0.9)) if random.random() < 0.35 else size[0]
        )
        start = box[:2] + (box[2:] - box[:2] - size) * [random.uniform(0.1, 0.9), 0.5]
    else:
        size = random.uniform(50, 260, 2)
        start = random.random(2) * (scene.image.shape[1::-1] - size)
        if overlap_px(scene.edges, np.r_[start, start + size]).any():
            return None
    left, top, right, bottom = np.r_[start, start + size].clip(0).astype(int)
    face = scene.image[top:bottom, left:right]
    if min(face.shape[:2]) < 24:
        return None
    is_recoloured = advert and random.random() < 0.3
    return np.ascontiguousarray(face[..., random.permutation(3)]) if is_recoloured else face


def _sign(random: Generator) -> Rgb:
    """Lines of pale text and arrows on a plain ground, within a rim."""
    width, height = int(random.integers(90, 240)), int(random.integers(70, 150))
    ground = np.clip(
        SIGN_COLOURS[random.integers(len(SIGN_COLOURS))] + random.normal(0, 10, 3), 0, 255
    )
    ink = (30, 30, 30) if ground.mean() > 180 else (240, 240, 240)
    face = np.full((height, width, 3), ground, np.uint8)
    cv2.rectangle(face, (3, 3), (width - 4, height - 4), ink, 2)
    for y in range(30, height - 5, int(random.integers(26, 44))):
        word = "".join(random.choice(list(string.ascii_letters), random.integers(4, 10)))
        cv2.putText(
            face, word, (int(random.integers(8, 45)), y), cv2.FONT_HERSHEY_SIMPLEX, 0.7, ink, 2
        )
    for x in random.integers(18, width - 18, random.integers(1, 3)).tolist():
        tip = x + int(random.choice([-25, 0, 0, 25])), height - int(random.integers(35, 60))
        cv2.arrowedLine(face, (x, height - 12), tip, ink, 5, tipLength=0.4)
    return face


def _paste(image: Rgb, face: Rgb, taken: Boxes, on_pole: bool, random: Generator) -> Boxes | None:
    side = np.exp(random.uniform(*np.log(SIDE_PX)))
    shape = np.clip(face.shape[1] / len(face) * random.uniform(0.55, 1.1), 0.4, 3.5) ** 0.5
    size = np.array([side * shape, side / shape])
    centre = random.uniform([0, 0.05], [1, 0.8]) * image.shape[1::-1]
    near, slope = random.uniform(-0.12, 0.12), random.normal(0, 0.07) * size[0]
    quad = (
        np.array([[-1, -1 - near], [1, -1 + near], [1, 1 - near], [-1, 1 + near]]) * size / 2
        + centre
    )
    quad[:, 1] += np.array([-1, 1, 1, -1]) * slope / 2
    box = np.r_[quad.min(axis=0), quad.max(axis=0)].clip(0, image.shape[1::-1] * 2)
    if overlap_px(taken, box + np.array([-3, -3, 3, 3])).any():
        return None
    (left, top), (right, bottom) = np.floor(box[:2]).astype(int), np.ceil(box[2:]).astype(int)
    ground = image[top:bottom, left:right]
    around = np.array(cv2.mean(image)[:3])
    dark = (around * random.uniform(0.2, 1.2)).tolist()
    if on_pole and random.random() < 0.6:
        foot = centre + np.array([0, size[1] * random.uniform(0.9, 2.2)])
        top_end, foot_end = centre.astype(int).tolist(), foot.astype(int).tolist()
        cv2.line(image, top_end, foot_end, dark, max(1, int(side / 18)))
    small = cv2.resize(
        face, np.maximum(size * 1.2, 4).astype(int).tolist(), interpolation=cv2.INTER_AREA
    )
    if random.random() < 0.5:
        cv2.rectangle(
            small, (0, 0), (small.shape[1] - 1, len(small) - 1), dark, max(1, int(side / 25))
        )
    # It takes on the scene's light, and a little of its haze.
    light, haze = (
        np.clip(around.mean() / 125, 0.35, 1.1) * random.uniform(0.6, 1.1),
        random.uniform(0, 0.45),
    )
    lit = small * (light * (1 - haze)) + around * haze
    own = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * small.shape[1::-1] - 0.5
    matrix = cv2.getPerspectiveTransform(
        own.astype(np.float32), (quad - (left, top) - 0.5).astype(np.float32)
    )
    layer = np.dstack([lit, np.ones(small.shape[:2])]).astype(np.float32)
    warped = cv2.warpPerspective(layer, matrix, (right - left, bottom - top))
    ground[:] = np.clip(warped[..., :3] + ground * (1 - warped[..., 3:]), 0, 255)
    return np.asarray(box)
