"""The layers of Transformers as ONNX nodes, with linear maps in int8.

Plain dynamic quantization has one scale for a whole input. That loses too much to the outliers of
Transformers, and makes a row depend on its batch. Here each row has its own scale, and a Hadamard
rotation first spreads every outlier over its neighbours. The weights are rotated alike, which
undoes it. States are (batch, length, width).
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count, takewhile
from typing import Any, Self

import numpy as np

from stepgist.errors import ModelError
from stepgist.runtime.matmul import matmul
from stepgist.runtime.onnx_builder import GraphBuilder, Value
from stepgist.runtime.weights import Weights

# Added to an attention score, it leaves that key no weight.
MASKED = -1e9
_ROTATED_TOGETHER = 32
# Without VNNI instructions, x86 adds two products in 16 bits, and larger weights would overflow.
LARGEST_WEIGHT = 63
# A state from -1 to 1 becomes a byte by this step and this zero point.
_STATE_STEP = 1 / 127
_STATE_ZERO = np.uint8(128)

# By their names in transformers' configs.
_ACTIVATIONS: dict[str, Callable[[Value], Value]] = {
    "gelu": lambda states: states.apply("Gelu"),
    "gelu_new": lambda states: states.apply("Gelu", approximate="tanh"),
    "gelu_pytorch_tanh": lambda states: states.apply("Gelu", approximate="tanh"),
    "quick_gelu": lambda states: states * (states * 1.702).apply("Sigmoid"),
    "relu": lambda states: states.apply("Relu"),
    "silu": lambda states: states * states.apply("Sigmoid"),
}


@dataclass(frozen=True)
class Layer:
    """The weights below one name, as a torch module has them: `layer["fc1"].linear(states)`."""

    graph: GraphBuilder
    weights: Weights
    norm_epsilon: float = 1e-5
    prefix: str = ""

    def __getitem__(self, name: str) -> Self:
        return replace(self, prefix=f"{self.prefix}{name}.")

    def numbered(self, name: str) -> list[Self]:
        """The layers `name`.0, `name`.1 and so on, as many as have weights."""
        layers = (self[f"{name}.{number}"] for number in count())
        return list(takewhile(lambda layer: self.weights.has_module(layer.prefix[:-1]), layers))

    def has(self, parameter: str) -> bool:
        return self.prefix + parameter in self.weights

    def array(self, parameter: str) -> np.ndarray:
        return self.weights[self.prefix + parameter]

    def shape(self, parameter: str = "weight") -> tuple[int, ...]:
        return self.weights.shape(self.prefix + parameter)

    def embedding(self, places: Value, parameter: str = "weight") -> Value:
        blocks = self.weights.row_blocks(self.prefix + parameter)
        return self.graph.streamed_constant(blocks, self.shape(parameter)).take(places)

    def norm(self, states: Value) -> Value:
        gain, bias = self.array("weight"), self.array("bias")
        return states.apply("LayerNormalization", gain, bias, epsilon=self.norm_epsilon)

    def convolution(self, states: Value, **attributes: Any) -> Value:
        """`states` is (batch, channels, ...), and `attributes` are those of ONNX's Conv."""
        bias = [self.array("bias")] if self.has("bias") else []
        return states.apply("Conv", self.array("weight"), *bias, **attributes)

    def linear(self, states: Value) -> Value:
        return self._with_bias(states @ self.array("weight").T)

    def int8_linear(self, states: Value) -> Value:
        rotation = _hadamard(math.gcd(self.shape()[1], _ROTATED_TOGETHER))
        matrix, scales = self._quantized(rotation)
        rotated = states.reshape(-1, len(rotation)) @ rotation
        rotated = rotated.apply("Reshape", states.apply("Shape"))
        peaks = rotated.apply("Abs").apply("ReduceMax", [-1]) + 1e-6
        quantized = (rotated / peaks).apply("QuantizeLinear", _STATE_STEP, _STATE_ZERO)
        product = quantized.apply(
            "com.microsoft.MatMulIntegerToFloat", matrix, _STATE_STEP, scales, _STATE_ZERO
        )
        return self._with_bias(peaks * product)

    def self_attention(self, states: Value, heads: int, bias: np.ndarray | None = None) -> Value:
        """transformers' attention with the maps q_proj, k_proj, v_proj and out_proj, in int8."""
        query, key, value = (self[f"{part}_proj"].int8_linear(states) for part in "qkv")
        width = self["q_proj"].shape()[0]
        return self["out_proj"].int8_linear(attention(query, key, value, heads, width, bias))

    def packed_attention(self, states: Value, memory: Value, heads: int) -> Value:
        """torch's `MultiheadAttention`, with three maps in one matrix, for a batch of one."""
        matrices = np.split(self.array("in_proj_weight"), 3)
        biases = np.split(self.array("in_proj_bias"), 3)
        query, key, value = (
            given @ matrix.T + bias
            for given, matrix, bias in zip((states, memory, memory), matrices, biases, strict=True)
        )
        seen = attention(query, key, value, heads, len(biases[0])).take(0)
        output = [self.array("out_proj.weight"), self.array("out_proj.bias")]
        return seen.apply("Gemm", *output, transB=1).apply("Unsqueeze", [0])

    def feed_forward(self, states: Value, activation: str) -> Value:
        """The maps fc1 and fc2, in int8."""
        return self["fc2"].int8_linear(activate(self["fc1"].int8_linear(states), activation))

    def _with_bias(self, states: Value) -> Value:
        return states + self.array("bias") if self.has("bias") else states

    def _quantized(self, rotation: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rotated weights in int8, as (inputs, outputs), and each output's scale."""
        columns, scales = [], []
        for block in self.weights.row_blocks(f"{self.prefix}weight"):
            rotated = matmul(block.reshape(-1, len(rotation)), rotation).reshape(block.shape)
            scale = np.abs(rotated).max(axis=1).clip(min=1e-12) / LARGEST_WEIGHT
            columns.append(np.rint(rotated / scale[:, None]).astype(np.int8).T.copy())
            scales.append(scale)
        return np.concatenate(columns, axis=1), np.concatenate(scales)


def _hadamard(size: int) -> np.ndarray:
    matrix: np.ndarray = np.ones((1, 1))
    while len(matrix) < size:
        matrix = np.kron([[1, 1], [1, -1]], matrix)
    return np.asarray(matrix / math.sqrt(size), np.float32)


def activate(states: Value, name: str) -> Value:
    if name not in _ACTIVATIONS:
        raise ModelError(
            f"A model with the activation {name} cannot be prepared. "
            f"Name one with any of {', '.join(_ACTIVATIONS)}."
        )
    return _ACTIVATIONS[name](states)


def positions_of(tokens: Value) -> Value:
    """0, 1, 2 and so on, for each column of `tokens`."""
    return tokens.graph.node("Range", [0, tokens.apply("Shape").take(1), 1])[0]


def split_heads(states: Value, heads: int) -> Value:
    """As (batch, heads, length, head width)."""
    return states.reshape(0, 0, heads, -1).transpose(0, 2, 1, 3)


def join_heads(states: Value) -> Value:
    return states.transpose(0, 2, 1, 3).reshape(0, 0, -1)


def attention(
    query: Value, key: Value, value: Value, heads: int, width: int, bias: np.ndarray | None = None
) -> Value:
    """Scaled dot-product attention over states of `width`. `bias` is added to the scores."""
    query, key, value = (split_heads(states, heads) for states in (query, key, value))
    # Each side takes the root of the scale, to round as torch's attention does. The runtime would
    # fold a scalar into the product.
    root = np.full(width // heads, np.sqrt(np.float32((width // heads) ** -0.5)))
    scores = (query * root) @ (key * root).transpose(0, 1, 3, 2)
    if bias is not None:
        scores = scores + bias
    return join_heads(scores.apply("Softmax") @ value)
