"""Turns a DistilBERT token classifier's weights into an 8-bit ONNX graph, so that it runs without torch."""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

CONTRIB = "com.microsoft"
WEIGHT_RANGE = 63
"""Seven bits: with eight, the products overflow on processors that lack VNNI."""


def build_graph(weights_file: Path, config: dict[str, Any]) -> bytes:
    """It takes the token ids of one text, and gives each token's logits."""
    graph = _Graph(load_file(weights_file))
    tokens = graph.node("Gather", graph.weight("distilbert.embeddings.word_embeddings.weight", np.float16), "ids")
    places = graph.node("Gather", graph.weight("distilbert.embeddings.position_embeddings.weight"), "places")
    hidden = graph.norm(graph.node("Cast", tokens, to=TensorProto.FLOAT), places, "distilbert.embeddings.LayerNorm")
    for number in range(config["n_layers"]):
        layer = f"distilbert.transformer.layer.{number}"
        parts = [graph.linear(hidden, f"{layer}.attention.{part}_lin") for part in "qkv"]
        attended = graph.node("MultiHeadAttention", *parts, domain=CONTRIB, num_heads=config["n_heads"])
        hidden = graph.norm(hidden, graph.linear(attended, f"{layer}.attention.out_lin"), f"{layer}.sa_layer_norm")
        wide = graph.node("Gelu", graph.linear(hidden, f"{layer}.ffn.lin1"), domain=CONTRIB)
        hidden = graph.norm(hidden, graph.linear(wide, f"{layer}.ffn.lin2"), f"{layer}.output_layer_norm")
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in ("ids", "places")]
    output = helper.make_tensor_value_info(graph.linear(hidden, "classifier"), TensorProto.FLOAT, None)
    whole = helper.make_graph(graph.nodes, "names", inputs, [output], graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
    return bytes(helper.make_model(whole, opset_imports=opsets, ir_version=9).SerializeToString())


class _Graph:
    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, name: str, array: Any) -> str:
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str, kind: Any = np.float32) -> str:
        return self.constant(name, self.weights[name].astype(kind))

    def linear(self, value: str, name: str) -> str:
        matrix = self.weights[f"{name}.weight"].T.astype(np.float32)
        scale = np.abs(matrix).max(axis=0) / WEIGHT_RANGE
        rounded = self.constant(f"{name}.int8", np.round(matrix / scale).astype(np.int8))
        rest = self.constant(f"{name}.scale", scale), "", self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", value, rounded, *rest, domain=CONTRIB)

    def norm(self, first: str, second: str, name: str) -> str:
        summed = self.node("Add", first, second)
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", summed, scale, bias, epsilon=1e-12)
