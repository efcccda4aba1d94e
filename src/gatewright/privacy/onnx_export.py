"""Turns a DistilBERT token classifier's weights into an 8-bit ONNX graph, so that it runs without torch."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from gatewright.runs import JsonObject

CONTRIB = "com.microsoft"
"""The domain of the operators that onnxruntime adds to standard ONNX."""
WEIGHT_RANGE = 63
"""Weights are rounded to seven bits. With eight, the products overflow on processors that lack VNNI."""


def build_graph(weights_file: Path, config: JsonObject) -> bytes:
    """Build an ONNX model that takes the token ids and positions of one text, and gives each token's logits."""
    graph = _Graph(load_file(weights_file))
    tokens = graph.node("Gather", graph.weight("distilbert.embeddings.word_embeddings.weight", np.float16), "ids")
    positions = graph.node("Gather", graph.weight("distilbert.embeddings.position_embeddings.weight"), "places")
    tokens = graph.node("Cast", tokens, to=TensorProto.FLOAT)
    hidden = graph.add_and_norm(tokens, positions, "distilbert.embeddings.LayerNorm")
    for number in range(config["n_layers"]):
        hidden = _add_layer(graph, hidden, f"distilbert.transformer.layer.{number}", heads=config["n_heads"])
    inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"]) for name in ("ids", "places")]
    output = helper.make_tensor_value_info(graph.linear(hidden, "classifier"), TensorProto.FLOAT, None)
    whole = helper.make_graph(graph.nodes, "names", inputs, [output], graph.constants)
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
    return bytes(helper.make_model(whole, opset_imports=opsets, ir_version=9).SerializeToString())


def _add_layer(graph: "_Graph", hidden: str, layer: str, heads: int) -> str:
    """Add one transformer layer: attention, and then a feed-forward network."""
    projections = [graph.linear(hidden, f"{layer}.attention.{part}_lin") for part in ("q", "k", "v")]
    attended = graph.node("MultiHeadAttention", *projections, domain=CONTRIB, num_heads=heads)
    hidden = graph.add_and_norm(hidden, graph.linear(attended, f"{layer}.attention.out_lin"), f"{layer}.sa_layer_norm")
    wide = graph.node("Gelu", graph.linear(hidden, f"{layer}.ffn.lin1"), domain=CONTRIB)
    return graph.add_and_norm(hidden, graph.linear(wide, f"{layer}.ffn.lin2"), f"{layer}.output_layer_norm")


class _Graph:
    """An ONNX graph that is being built. Each method adds to it, and returns the name of the value that it added."""

    def __init__(self, weights: dict[str, NDArray[np.float32]]) -> None:
        self.weights = weights
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def constant(self, name: str, array: NDArray[np.generic]) -> str:
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def weight(self, name: str, dtype: type[np.floating] = np.float32) -> str:
        return self.constant(name, self.weights[name].astype(dtype))

    def linear(self, value: str, name: str) -> str:
        """Add a linear layer, whose weights are rounded to whole numbers with one scale for each column."""
        matrix = self.weights[f"{name}.weight"].T.astype(np.float32)
        scale = np.abs(matrix).max(axis=0) / WEIGHT_RANGE
        rounded = self.constant(f"{name}.int8", np.round(matrix / scale).astype(np.int8))
        scales = self.constant(f"{name}.scale", scale)
        no_zero_point = ""
        bias = self.weight(f"{name}.bias")
        return self.node("DynamicQuantizeMatMul", value, rounded, scales, no_zero_point, bias, domain=CONTRIB)

    def add_and_norm(self, first: str, second: str, name: str) -> str:
        summed = self.node("Add", first, second)
        scale, bias = self.weight(f"{name}.weight"), self.weight(f"{name}.bias")
        return self.node("LayerNormalization", summed, scale, bias, epsilon=1e-12)
