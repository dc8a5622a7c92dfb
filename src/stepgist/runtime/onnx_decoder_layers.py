"""The parts of a decoder's graph that `onnx_decoder.decode` relies on."""

import numpy as np

from stepgist.runtime.onnx_builder import GraphBuilder, Value, concatenate, stack
from stepgist.runtime.onnx_layers import MASKED, Layer, join_heads, split_heads


class DecodingStep:
    """From new tokens to the likeliest next ones, with the new keys and values.

    The input `visible` says which slots of the past, and then which new tokens, each new token
    sees. The length of `places` says how many of the likeliest tokens to give.
    """

    def __init__(self, graph: GraphBuilder, width: int, heads: int) -> None:
        self._graph, self._heads, self._head_width = graph, heads, width // heads
        self.tokens = graph.input("tokens", np.int64, [None, None])
        self.positions = graph.input("positions", np.int64, [None, None])
        self._places = graph.input("places", np.float32, [None])
        visible = graph.input("visible", bool, [None, None, None])
        self._bias = visible.apply("Where", 0.0, MASKED).apply("Unsqueeze", [1])
        self._keys: list[Value] = []
        self._values: list[Value] = []

    def query(self, attention: Layer, states: Value) -> Value:
        """Scaled, as (sources, heads, tokens, head width)."""
        scaled = attention["q_proj"].int8_linear(states) * self._head_width**-0.5
        return split_heads(scaled, self._heads)

    def memory(self, name: str, number: int, dtype: type = np.float32) -> tuple[Value, Value]:
        """The inputs for the keys, transposed, and the values of layer `number`."""
        heads, width = self._heads, self._head_width
        return (
            self._graph.input(f"{name}_keys_{number}", dtype, [None, heads, width, None]),
            self._graph.input(f"{name}_values_{number}", dtype, [None, heads, None, width]),
        )

    def attend_past(self, attention: Layer, states: Value) -> Value:
        """The next layer's self-attention."""
        keys, values = self.memory("past", len(self._keys))
        query = self.query(attention, states)
        key, value = (
            split_heads(attention[f"{part}_proj"].int8_linear(states), self._heads) for part in "kv"
        )
        self._keys.append(key)
        self._values.append(value)
        # Scores are joined, as joining the keys would copy the whole past at every step.
        scores = concatenate([query @ keys, query @ key.transpose(0, 1, 3, 2)], axis=3)
        lengths = concatenate([values.length(2), value.length(2)], axis=0)
        shares = (scores + self._bias).apply("Softmax")
        old, new = self._graph.node("Split", [shares, lengths], 2, axis=3)
        return attention["out_proj"].int8_linear(join_heads(old @ values + new @ value))

    def save(self, logits: Value, *attention: Value) -> None:
        """`attention`, as (sources, tokens, ...), is kept for each token that a beam writes."""
        inputs = [logits.apply("LogSoftmax"), self._places.length(0)]
        likeliest = self._graph.node("TopK", inputs, outputs=2)
        self._graph.save(*likeliest, stack(self._keys), stack(self._values), *attention)
