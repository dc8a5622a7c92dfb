"""Builds the two graphs of BART with ClipSum's fusion, which `OnnxModel` runs.

BART's maps compute in int8. The visual layers and the fusion are small, and stay in float32.
"""

import math
from pathlib import Path

import numpy as np

from stepgist.runtime.hub import Snapshot
from stepgist.runtime.onnx_builder import GraphBuilder, Value, concatenate, stack
from stepgist.runtime.onnx_decoder_layers import DecodingStep
from stepgist.runtime.onnx_layers import (
    MASKED,
    Layer,
    activate,
    attention,
    join_heads,
    positions_of,
    split_heads,
)
from stepgist.runtime.weights import Weights
from stepgist.settings import Recipe

# BART's table of positions starts with two unused rows.
_POSITION_OFFSET = 2
# A checkpoint keeps its tied embeddings under any one of these names.
_TOKEN_TABLES = ("shared", "decoder.embed_tokens", "encoder.embed_tokens", "lm_head")


class BartGraphs:
    def __init__(self, recipe: Recipe, backbone: Snapshot, trained: Path) -> None:
        """`trained` is the weights file of a model folder."""
        self._recipe, self._config = recipe, backbone.config()
        self._weights = Weights(backbone.folder, "model.")
        lora_scale = recipe.lora.alpha / recipe.lora.rank if recipe.lora.rank else 0
        self._weights.add_trained(trained, "backbone.stock.model.", lora_scale)
        tables = (name for name in _TOKEN_TABLES if self._weights.has_module(name))
        self._token_table = next(tables, _TOKEN_TABLES[0])
        self._width: int = self._config["d_model"]
        self._decoder_heads: int = self._config["decoder_attention_heads"]
        self._activation: str = self._config["activation_function"]

    def write(self, encoder: Path, decoder: Path) -> None:
        self._write_encoder(Layer(GraphBuilder(encoder), self._weights))
        self._write_decoder(Layer(GraphBuilder(decoder), self._weights))
        self._weights.check_all_read("distillation.")

    def _embed(self, model: Layer, side: str, tokens: Value, positions: Value) -> Value:
        states = model[self._token_table].embedding(tokens)
        if self._config.get("scale_embedding"):
            states *= math.sqrt(self._width)
        states += model[side]["embed_positions"].embedding(positions + _POSITION_OFFSET)
        return model[side]["layernorm_embedding"].norm(states)

    def _feed_forward(self, layer: Layer, states: Value) -> Value:
        return layer["final_layer_norm"].norm(states + layer.feed_forward(states, self._activation))

    def _write_encoder(self, model: Layer) -> None:
        """From one source to every decoder layer's keys, transposed, and values."""
        tokens = model.graph.input("tokens", np.int64, [1, None])
        states = self._embed(model, "encoder", tokens, positions_of(tokens))
        heads, fused = self._config["encoder_attention_heads"], {}
        if self._recipe.has_vision:
            fused = dict.fromkeys(self._recipe.fusion.layers, self._see(model["visual"]))
        for number, layer in enumerate(model.numbered("encoder.layers"), 1):
            seen = layer["self_attn"].self_attention(states, heads)
            states = layer["self_attn_layer_norm"].norm(states + seen)
            if number in fused:
                states = self._fuse(model[f"fusions.{number}"], states, *fused[number])
            states = self._feed_forward(layer, states)
        keys, values = [], []
        for layer in model.numbered("decoder.layers"):
            key, value = (layer[f"encoder_attn.{part}_proj"].int8_linear(states) for part in "kv")
            keys.append(split_heads(key, self._decoder_heads).transpose(0, 1, 3, 2))
            values.append(split_heads(value, self._decoder_heads))
        model.graph.save(stack(keys), stack(values))

    def _see(self, visual: Layer) -> tuple[Value, Value]:
        """`ClipSumVisual`'s states, and 1 if the source has frames or 0 if it has none."""
        features = visual.graph.input("features", np.float32, [1, None, self._recipe.frames.width])
        positions = visual.graph.input("frame_positions", np.int64, [1, None])
        mask = visual.graph.input("frame_mask", bool, [1, None])
        states = (features - visual.array("feature_mean")) / visual.array("feature_scale")
        states += visual.embedding(positions, "positions")
        for layer in visual.numbered("temporal"):
            seen = layer["self_attn"].packed_attention(states, states, self._recipe.temporal.heads)
            states = layer["norm1"].norm(states + seen)
            inner = activate(layer["linear1"].linear(states), "relu")
            states = layer["norm2"].norm(states + layer["linear2"].linear(inner))
        return visual["projection"].linear(states), mask.apply("Where", 1.0, 0.0).apply("ReduceMax")

    def _fuse(self, fusion: Layer, text: Value, vision: Value, has_frames: Value) -> Value:
        """`ClipSumFusion`"""
        key, value = fusion["key"].linear(vision), fusion["value"].linear(vision)
        seen = attention(fusion["query"].linear(text), key, value, 1, self._width) * has_frames
        text += fusion["output"].linear(concatenate([text, seen], axis=2))
        return fusion["norm"].norm(text) if self._recipe.fusion.norm else text

    def _write_decoder(self, model: Layer) -> None:
        step = DecodingStep(model.graph, self._width, self._decoder_heads)
        source_mask = model.graph.input("source_mask", bool, [None, None])
        source_bias = source_mask.apply("Where", 0.0, MASKED).apply("Unsqueeze", [1, 2])
        states = self._embed(model, "decoder", step.tokens, step.positions)
        for number, layer in enumerate(model.numbered("decoder.layers")):
            update = step.attend_past(layer["self_attn"], states)
            states = layer["self_attn_layer_norm"].norm(states + update)
            keys, values = step.memory("source", number)
            scores = step.query(layer["encoder_attn"], states) @ keys + source_bias
            seen = join_heads(scores.apply("Softmax") @ values)
            update = layer["encoder_attn.out_proj"].int8_linear(seen)
            states = layer["encoder_attn_layer_norm"].norm(states + update)
            states = self._feed_forward(layer, states)
        logits = model[self._token_table].int8_linear(states)
        if model.has("final_logits_bias"):
            logits += model.array("final_logits_bias")
        step.save(logits)
