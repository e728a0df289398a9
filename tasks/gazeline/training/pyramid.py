"""The small network under both the saliency models and the detector, and its ONNX file."""

import copy
import io
import json
import warnings
from collections.abc import Callable
from typing import Any

import onnx
import timm
import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeline.errors import InputError
from gazeline.saliency.network import CARD_KEY

BACKBONE = "mobilenetv4_conv_small.e2400_r224_in1k"
STRIDE_PX = 8
WIDTH = 64
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
BACKBONE_SHARE = 0.4  # of the learning rate
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def normalised(images: Tensor) -> Tensor:
    return (images - images.new_tensor(MEAN).view(3, 1, 1)) / images.new_tensor(STD).view(3, 1, 1)


def quickly(device: torch.device) -> torch.autocast:
    """bfloat16 doubles the speed on processors that have it, and is very slow on others."""
    has_it = (
        torch.cuda.is_bf16_supported()
        if device.type == "cuda"
        else torch.cpu._is_avx512_bf16_supported()
    )
    return torch.autocast(device.type, torch.bfloat16, enabled=has_it)


def _mixer(inputs: int, outputs: int, size: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, size, padding=size // 2, groups=inputs, bias=False),
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class Pyramid(nn.Module):
    """MobileNetV4's features at strides 32, 16 and 8, merged from coarse to fine."""

    def __init__(self, outputs: int, pretrained: bool) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=pretrained)
        self.stem = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:2])
        self.middle, self.deep = backbone.blocks[2:4]
        self.context = nn.Sequential()
        self.whole = nn.Conv2d(128, 128, 1)
        self.coarse = _mixer(128, 96, 5)
        self.medium = nn.Sequential(_mixer(96 + 96, WIDTH * 2, 3), _mixer(WIDTH * 2, WIDTH, 5))
        self.fine = nn.Sequential(_mixer(WIDTH + 64, WIDTH, 3), nn.Conv2d(WIDTH, outputs, 1))

    def freeze_first_layers(self) -> None:
        """They only find edges, and would take a third of the training time."""
        self.stem[:3].requires_grad_(False)

    def content(self, images: Tensor) -> Tensor:
        """The outputs at an eighth of the size, for images from 0 to 1."""
        fine = self.stem(normalised(images))
        medium = self.middle(fine)
        coarse = self.context(self.deep(medium))
        x = self.coarse(coarse + self.whole(coarse.mean((2, 3), keepdim=True)))
        for skip, block in ((medium, self.medium), (fine, self.fine)):
            x = block(
                torch.cat([functional.interpolate(x, scale_factor=2, mode="bilinear"), skip], 1)
            )
        return x.float()


def optimise(
    network: Pyramid,
    loss: Callable[[], Tensor],
    steps: int,
    rate: float,
    on_step: Callable[[], None],
) -> None:
    network.to(memory_format=torch.channels_last)
    groups: list[list[Tensor]] = [[], []]
    for name, parameter in network.named_parameters():
        groups[name.startswith(("stem", "middle", "deep"))].append(parameter)
    optimiser = torch.optim.AdamW(
        [{"params": group} for group in groups], weight_decay=0.02, fused=True
    )
    rates = [rate, rate * BACKBONE_SHARE]
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rates, max(steps, 40), pct_start=0.08, anneal_strategy="linear"
    )
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
        on_step()
    network.eval()


def quick_content(network: Pyramid, images: Tensor) -> Tensor:
    with quickly(images.device):
        return network.content(images)


def to_onnx(network: Pyramid, output: str, free_axes: list[int], card: dict[str, Any]) -> bytes:
    axes = {
        "image": {2: "height", 3: "width"},
        output: {axis: f"{output}_{axis}" for axis in free_axes},
    }
    model = exported(network, torch.zeros(1, 3, 288, 512), axes)
    onnx.helper.set_model_props(model, {CARD_KEY: json.dumps(card)})
    return bytes(model.SerializeToString())


def exported(
    network: nn.Module, example: Tensor, axes: dict[str, dict[int, str]]
) -> onnx.ModelProto:
    """`axes` names the input, the output and their free axes.

    Parameters keep their names and are not folded, so that `from_onnx` can read them back.
    """
    file, (given, *outputs) = io.BytesIO(), axes
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            copy.deepcopy(network).cpu().eval(),
            (example,),
            file,
            input_names=[given],
            output_names=outputs,
            dynamic_axes=axes,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_from_string(file.getvalue())
    for node in model.graph.node:
        node.doc_string = ""  # It would hold the paths of this machine.
    return model


def from_onnx[M: nn.Module](network: M, data: bytes, name: str) -> M:
    graph = onnx.load_from_string(data).graph
    values = {
        weight.name: torch.tensor(onnx.numpy_helper.to_array(weight))
        for weight in graph.initializer
    }
    for node in graph.node:  # The exporter keeps one of several equal parameters.
        if node.op_type == "Identity" and node.input[0] in values:
            values[node.output[0]] = values[node.input[0]]
    for key, own in network.state_dict().items():
        # A file without the context blocks gets new ones, which start by changing nothing.
        if (
            own.ndim
            and not key.startswith("context")
            and (key not in values or values[key].shape != own.shape)
        ):
            raise InputError(
                f"{name} is not of the kind that this command makes, and cannot be trained."
            )
    network.load_state_dict(values, strict=False)
    return network
