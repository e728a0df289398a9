"""The paper's Faster R-CNN, through torchvision."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import timm
import torch
from numpy.random import Generator
from torchvision.models import detection

from gazeline.training.detector.scenes import Scenes, augmented, cropped

SIDE_PX, BATCH, RATE = 640, 2, 1e-4
IMAGENET_BACKBONE = "resnet50.a1_in1k"


def start(on_coco: bool) -> Any:
    """From torchvision's COCO weights as in the paper, or from a backbone trained on ImageNet."""
    size = {
        "min_size": SIDE_PX,
        "max_size": SIDE_PX,
        "rpn_post_nms_top_n_test": 300,
        "box_score_thresh": 0.02,
    }
    weights = detection.FasterRCNN_ResNet50_FPN_Weights.COCO_V1 if on_coco else None
    model = detection.fasterrcnn_resnet50_fpn(weights=weights, weights_backbone=None, **size)
    if not on_coco:
        backbone = timm.create_model(IMAGENET_BACKBONE, pretrained=True).state_dict()
        model.backbone.body.load_state_dict(backbone, strict=False)
    inputs = model.roi_heads.box_predictor.cls_score.in_features
    model.roi_heads.box_predictor = detection.faster_rcnn.FastRCNNPredictor(inputs, 2)
    return model


def fit(
    model: Any, scenes: Scenes, steps: int, random: Generator, on_step: Callable[[], None]
) -> None:
    """With the paper's augmentations: rotation, brightness, noise and a crop."""
    model.train().backbone.body.eval()
    optimiser = torch.optim.AdamW(
        [weight for weight in model.parameters() if weight.requires_grad], RATE
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, RATE, max(steps, 40), pct_start=0.08)
    for _ in range(steps):
        images, targets = [], []
        for scene in (scenes.any(random) for _ in range(BATCH)):
            shape = np.array(scene.image.shape[1::-1])
            zoom = SIDE_PX / shape.max() * random.uniform(1, 1.4)
            centre = shape * random.uniform(0.4, 0.6, 2)
            view = cropped(scene, centre, zoom, (SIDE_PX, SIDE_PX * 3 // 4), random)
            boxes = torch.from_numpy(view.edges[~view.doubtful]).float()
            images.append(torch.from_numpy(augmented(view.image, random)).permute(2, 0, 1) / 255)
            targets.append({"boxes": boxes, "labels": torch.ones(len(boxes), dtype=torch.int64)})
        optimiser.zero_grad()
        torch.stack(list(model(images, targets).values())).sum().backward()
        optimiser.step()
        schedule.step()
        on_step()


def as_onnx(model: Any) -> bytes:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            model.eval(),
            (torch.rand(1, 3, SIDE_PX, SIDE_PX),),
            file,
            input_names=["image"],
            output_names=["boxes", "labels", "scores"],
            dynamic_axes={name: {0: "found"} for name in ("boxes", "labels", "scores")},
            opset_version=17,
            dynamo=False,
        )
    return file.getvalue()
