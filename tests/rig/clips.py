"""Clips in which the place of each board at each moment is known."""

import gzip
import json
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

WIDTH, HEIGHT = 320, 180


def near_board(time_s):
    """It comes nearer on the right, from 1 s to 7 s."""
    return (
        (170 + 15 * time_s, 60 - 4 * time_s, 10 + 4 * time_s, 8 + 3 * time_s)
        if 1 <= time_s < 7
        else None
    )


def far_board(time_s):
    return (100 - 8 * time_s, 50, 24, 16) if time_s >= 4 else None


def boards_at(time_s):
    return [box for box in (near_board(time_s), far_board(time_s)) if box]


def scene(time_s):
    image = np.full((HEIGHT, WIDTH, 3), (150, 190, 230), np.uint8)
    image[HEIGHT // 2 :] = 70
    for box in boards_at(time_s):
        cv2.rectangle(image, tuple(map(round, box)), (250, 40, 40), cv2.FILLED)
    return image


def write_clip(path, times_s, rotation=0, start_s=0, pixel_shape=1, **options):
    with av.open(str(path), "w", options=options) as container:
        stream = container.add_stream("libx264", options={"g": "13", "preset": "veryfast"})
        size = (HEIGHT, WIDTH) if rotation % 180 else (WIDTH, HEIGHT)
        stream.cctx.width, stream.cctx.height = size
        stream.time_base = stream.cctx.time_base = Fraction(1, 1000)
        stream.cctx.sample_aspect_ratio = Fraction(pixel_shape)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_s in times_s:
            pixels = np.ascontiguousarray(np.rot90(scene(time_s), -rotation // 90))
            frame = av.VideoFrame.from_ndarray(pixels, format="rgb24")
            frame.pts, frame.time_base = round((start_s + time_s) * 1000), Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())


def write_boxes(folder, stem, times_s):
    Path(folder).mkdir(exist_ok=True)
    for number, time_s in enumerate(times_s, start=1):
        lines = (
            f"0 {(x + w / 2) / WIDTH} {(y + h / 2) / HEIGHT} {w / WIDTH} {h / HEIGHT}\n"
            for x, y, w, h in boards_at(time_s)
        )
        Path(folder, f"{stem}_{number}.txt").write_text("".join(lines))


def gaze_at(time_s, looks):
    """On the road ahead, but for `looks`: each a board, with a start and an end."""
    for board, start_s, end_s in looks:
        if start_s <= time_s < end_s:
            x, y, width, height = board(time_s)
            return x + width / 2, y + height / 2
    return 160, 110


def write_gazedata(path, looks, lost=(0, 0)):
    with gzip.open(path, "wt") as file:
        for time_s in np.arange(800) / 100:
            point = np.divide(gaze_at(time_s, looks), (WIDTH, HEIGHT)).tolist()
            data = {} if lost[0] <= time_s < lost[1] else {"gaze2d": point}
            print(json.dumps({"type": "gaze", "timestamp": time_s, "data": data}), file=file)
