"""The plain loop that `benchmarks.drives` times: YOLOv5s at 640 and UNISAL, in PyTorch."""

import sys
import time
import types

import cv2
import torch
from ultralytics import YOLO

FRAMES, WARM_UP = 80, 5

if __name__ == "__main__":
    # Its package would import a trainer and data sets, which the network does not need.
    sys.modules["unisal"] = package = types.ModuleType("unisal")
    package.__path__ = [f"{sys.argv[2]}/unisal"]
    from unisal.model import UNISAL

    yolo, unisal = (
        YOLO("yolov5s.yaml").model.fuse().eval(),
        UNISAL(cnn_cfg={"pretrained": False}).eval(),
    )
    torch.set_num_threads(cv2.getNumberOfCPUs())
    video, state = cv2.VideoCapture(sys.argv[1]), None
    with torch.inference_mode():
        for number in range(WARM_UP + FRAMES):
            if number == WARM_UP:
                started = time.perf_counter()
            frame = cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB)
            large, small = (
                torch.from_numpy(cv2.resize(frame, size)).permute(2, 0, 1)[None] / 255
                for size in ((640, 384), (416, 256))
            )
            yolo(large)
            _, state = unisal(small[None], h0=state, return_hidden=True, static=False)
    print(FRAMES / (time.perf_counter() - started))
