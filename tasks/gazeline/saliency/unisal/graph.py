"""The network of Droste, Jiao and Noble (2020), "Unified image and video saliency modeling".

It is written straight as an ONNX graph, with the parameters of the DHF1K domain. Its inputs are
`image` from 0 to 1, the Gaussian `priors` and, for video, the recurrent `state`. Its output is the
`logits` at an eighth of the size, before smoothing.
"""

import json
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from gazeline.saliency.unisal.checkpoint import Weights

DOMAIN = "DHF1K"
HALVING_BLOCKS = (2, 4, 7, 14)
SKIPS = {7: "skip_4x", 14: "skip_2x"}  # These blocks' outputs are taken before they are halved.
MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
NORM_EPSILON = 1e-5


def unisal_onnx(weights: Weights, video: bool) -> bytes:
    net = _Graph(weights)
    centred = net.op("Sub", "image", np.reshape(MEAN, (3, 1, 1)))
    x = net.op("Div", centred, np.reshape(STD, (3, 1, 1)))
    x, skips = net.relu6(net.conv(x, "cnn.features.0.0", "cnn.features.0.1", stride=2)), {}
    for number in range(1, 18):
        stride = 2 if number in HALVING_BLOCKS and number not in SKIPS else 1
        x = net.inverted_residual(x, f"cnn.features.{number}", stride)
        if name := SKIPS.get(number):
            wide = net.relu6(net.conv(x, f"{name}.expansion.0", f"{name}.expansion.1"))
            skips[name] = net.conv(wide, f"{name}.reduction.0", f"{name}.reduction.1")
            x = net.op("MaxPool", x, kernel_shape=[1, 1], strides=[2, 2])
    x = net.relu6(net.conv(x, "cnn.features.18.0", "cnn.features.18.1"))
    x = net.inverted_residual(net.op("Concat", x, "priors", axis=1), "post_cnn.inv_res")
    outputs = {}
    if video:
        outputs["next_state"] = _gru(net, x, "state")
        x = net.op("Add", x, net.relu6(net.conv(outputs["next_state"], "post_rnn.0", "post_rnn.1")))
    for skip, block in (("skip_2x", "upsampling_2"), ("skip_4x", "post_upsampling_2")):
        doubled = net.op("Resize", x, "", np.array([1, 1, 2, 2]), mode="linear")
        x = net.inverted_residual(
            net.op("Concat", doubled, skips[skip], axis=1), f"{block}.inv_res"
        )
    domain = DOMAIN.lower()
    outputs = {"logits": net.conv(x, f"adaptation_{domain}.0"), **outputs}
    facts = {
        "gaussians": weights[f"coarse_gaussians_{domain}"].tolist(),
        "smoothing": weights[f"smoothing_{domain}.weight"][0, 0].tolist(),
    }
    return net.model(["image", "priors", *["state"] * video], outputs, facts)


def _gru(net: _Graph, x: str, state: str) -> str:
    cell = "rnn.cell_list.0"

    def term(value: str, weight: str, norm: str, gain: str) -> str:
        spread = net.relu6(net.conv(value, f"{cell}.{weight}.conv_dw", f"{cell}.{weight}.sep_bn"))
        mixed = net.conv(spread, f"{cell}.{weight}.conv_sep", f"{cell}.norm_{norm}")
        return net.op("Mul", mixed, net.weights[f"{cell}.a_{gain}"])

    def gate(name: str) -> str:
        parts = (
            term(value, f"{w}_{name}", f"{name}_{of}", f"{name}_{of}")
            for value, w, of in ((x, "w", "x"), (state, "u", "h"))
        )
        return net.op("Sigmoid", net.op("Sum", *parts, net.weights[f"{cell}.b_{name}"]))

    recalled = net.op("Mul", gate("r"), term(state, "u", "out_h", "h_h"))
    total = net.op("Sum", term(x, "w", "out_x", "h_x"), recalled, net.weights[f"{cell}.b_h"])
    change = net.op("Sub", net.op("Tanh", total), state)
    return net.op("Add", state, net.op("Mul", gate("z"), change))


class _Graph:
    def __init__(self, weights: Weights) -> None:
        self.weights = {
            name.replace(f".bn_{DOMAIN}.", "."): array for name, array in weights.items()
        }
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        names = [given if isinstance(given, str) else self._constant(given) for given in inputs]
        self._nodes.append(
            helper.make_node(kind, names, [f"value{len(self._nodes)}"], **attributes)
        )
        return str(self._nodes[-1].output[0])

    def relu6(self, x: str) -> str:
        return self.op("Clip", x, 0, 6)

    def conv(self, x: str, name: str, norm: str | None = None, stride: int = 1) -> str:
        """With its batch normalisation folded in. One with a single input channel is depthwise."""
        kernel = self.weights[f"{name}.weight"]
        bias = self.weights.get(f"{name}.bias", np.zeros(len(kernel)))
        if norm:
            gain, shift, mean, variance = (
                self.weights[f"{norm}.{part}"]
                for part in ("weight", "bias", "running_mean", "running_var")
            )
            scale = gain / np.sqrt(variance + NORM_EPSILON)
            kernel, bias = kernel * scale[:, None, None, None], (bias - mean) * scale + shift
        shape = {"pads": [kernel.shape[2] // 2] * 4, "strides": [stride] * 2}
        return self.op(
            "Conv", x, kernel, bias, group=len(kernel) if kernel.shape[1] == 1 else 1, **shape
        )

    def inverted_residual(self, x: str, name: str, stride: int = 1) -> str:
        """MobileNetV2's block: expand (in most), filter each channel, project."""
        *hidden, last = (0, 3, 6) if f"{name}.conv.6.weight" in self.weights else (0, 3)
        y = x
        for at in hidden:
            step = stride if at == hidden[-1] else 1
            y = self.relu6(self.conv(y, f"{name}.conv.{at}", f"{name}.conv.{at + 1}", step))
        y = self.conv(y, f"{name}.conv.{last}", f"{name}.conv.{last + 1}")
        keeps_shape = self.weights[f"{name}.conv.0.weight"].shape[1] == len(
            self.weights[f"{name}.conv.{last}.weight"]
        )
        return self.op("Add", x, y) if keeps_shape and stride == 1 else y

    def model(self, inputs: list[str], outputs: dict[str, str], facts: dict[str, Any]) -> bytes:
        self._nodes += [
            helper.make_node("Identity", [node], [name]) for name, node in outputs.items()
        ]
        channels = {"image": 3, "priors": 16, "state": 256, "logits": 1, "next_state": 256}
        shapes = {name: [1, channels[name], None, None] for name in (*inputs, *outputs)}
        ends = (
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shapes[name]) for name in names]
            for names in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "unisal", next(ends), next(ends), self._constants)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
        helper.set_model_props(model, {name: json.dumps(value) for name, value in facts.items()})
        return bytes(model.SerializeToString())

    def _constant(self, value: Any) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, np.float32), name))
        return name
