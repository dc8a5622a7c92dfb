"""Builds the graphs of Whisper, which `OnnxWhisper` runs.

Each decoded token reads all of its window's keys and values, and memory sets the pace. So they are
held in int8, as differences from their mean, with a scale for each channel. They are multiplied by
bytes without a zero point, for which the runtime has a kernel that copies nothing.
"""

from pathlib import Path
from typing import Any

import numpy as np

from stepgist.runtime.hub import Snapshot
from stepgist.runtime.onnx_builder import GraphBuilder, Value, concatenate
from stepgist.runtime.onnx_decoder_layers import DecodingStep
from stepgist.runtime.onnx_layers import LARGEST_WEIGHT, Layer, activate, join_heads, split_heads
from stepgist.runtime.weights import Weights
from stepgist.transcripts.speech.checkpoint import Checkpoint, token_table

_LARGEST_BYTE = 255


def build_graphs(snapshot: Snapshot, folder: Path) -> None:
    checkpoint, weights = Checkpoint(snapshot), Weights(snapshot.folder, "model.")

    def model(name: str) -> Layer:
        return Layer(GraphBuilder(folder / f"{name}.onnx"), weights)

    _write_encoder(model("encoder")["encoder"], checkpoint.config)
    _write_source(model("source")["decoder"], checkpoint.config)
    _write_decoder(model("decoder"), checkpoint)
    graph = model("warping").graph
    costs = graph.input("costs", np.float32, [None, None])
    graph.save(costs.apply("com.microsoft.DynamicTimeWarping"))


def _write_encoder(encoder: Layer, config: dict[str, Any]) -> None:
    """The graph reads one `window` of log-mel features, as (1, bins, frames).

    It gives the states of the positions that are `kept`.
    """
    shape = [1, config["num_mel_bins"], 2 * config["max_source_positions"]]
    states = encoder.graph.input("window", np.float32, shape)
    states = activate(encoder["conv1"].convolution(states, pads=[1, 1]), "gelu")
    states = activate(encoder["conv2"].convolution(states, pads=[1, 1], strides=[2]), "gelu")
    states = states.transpose(0, 2, 1) + encoder.array("embed_positions.weight")
    states = states.take(encoder.graph.input("kept", np.int64, [None]), axis=1)
    for layer in encoder.numbered("layers"):
        normed = layer["self_attn_layer_norm"].norm(states)
        query, key, value = (layer[f"self_attn.{part}_proj"].int8_linear(normed) for part in "qkv")
        # The runtime's own attention never holds a window's 1,500 by 1,500 scores.
        heads = config["encoder_attention_heads"]
        seen = query.apply("com.microsoft.MultiHeadAttention", key, value, num_heads=heads)
        states += layer["self_attn.out_proj"].int8_linear(seen)
        normed = layer["final_layer_norm"].norm(states)
        states += layer.feed_forward(normed, config["activation_function"])
    encoder.graph.save(encoder["layer_norm"].norm(states))


def _write_source(decoder: Layer, config: dict[str, Any]) -> None:
    """From one window's `states` to what each layer of the decoder reads of it."""
    heads = config["decoder_attention_heads"]
    states = decoder.graph.input("states", np.float32, [1, None, config["d_model"]])
    mean = states.apply("ReduceMean", [1])
    outputs = []
    for layer in decoder.numbered("layers"):
        key_map, value_map = layer["encoder_attn.k_proj"], layer["encoder_attn.v_proj"]
        # The keys' mean adds the same to every score, so it is not needed again.
        keys, key_steps = _quantized(key_map.int8_linear(states - mean))
        values, value_steps = _quantized(
            value_map.int8_linear(states - mean) - value_map.array("bias")
        )
        keys = split_heads(keys, heads).transpose(0, 1, 3, 2)
        ones = decoder.graph.constant(np.ones((1, config["d_model"] // heads), np.uint8))
        channels = concatenate([key_steps, value_steps, value_map.int8_linear(mean)], axis=1)
        sums = _product(ones, keys)
        outputs += [keys, split_heads(values, heads), sums, split_heads(channels, heads)]
    decoder.graph.save(*outputs)


def _quantized(states: Value) -> tuple[Value, Value]:
    """`states` in int8, and each channel's step."""
    # As a matrix, for which the runtime has a faster kernel.
    peaks = states.apply("Abs").apply("Flatten", axis=2).apply("ReduceMax", [0])
    steps = peaks.reshape(1, 1, -1) / float(LARGEST_WEIGHT) + 1e-9
    return (states / steps).apply("QuantizeLinear", 1.0, np.int8(0)), steps


def _product(left: Value, right: Value) -> Value:
    return left.apply("MatMulInteger", right).apply("CastLike", 1.0)


def _write_decoder(model: Layer, checkpoint: Checkpoint) -> None:
    """A `DecodingStep` that also gives the mean attention of the alignment heads."""
    config, decoder = checkpoint.config, model["decoder"]
    table = model[token_table(model.weights)]
    step = DecodingStep(model.graph, config["d_model"], config["decoder_attention_heads"])
    states = table.embedding(step.tokens) + decoder["embed_positions"].embedding(step.positions)
    aligned = []
    for number, layer in enumerate(decoder.numbered("layers")):
        states += step.attend_past(layer["self_attn"], layer["self_attn_layer_norm"].norm(states))
        query = step.query(layer["encoder_attn"], layer["encoder_attn_layer_norm"].norm(states))
        seen, shares = _attend_source(step, number, query)
        states += layer["encoder_attn.out_proj"].int8_linear(join_heads(seen))
        normed = layer["final_layer_norm"].norm(states)
        states += layer.feed_forward(normed, config["activation_function"])
        if heads := [head for place, head in checkpoint.alignment_heads if place == number]:
            aligned.append(shares.take(heads, axis=1))
    output = table if config.get("tie_word_embeddings", True) else model["proj_out"]
    attention = concatenate(aligned, axis=1).apply("ReduceMean", [1], keepdims=0)
    step.save(output.int8_linear(decoder["layer_norm"].norm(states)), attention)


def _attend_source(step: DecodingStep, number: int, query: Value) -> tuple[Value, Value]:
    """What `query` sees, and its shares as (windows, heads, tokens, frames)."""
    graph = query.graph
    keys, values = step.memory("source", number, np.int8)
    sums = graph.input(f"source_sums_{number}", np.float32, [None] * 4)
    channels = graph.input(f"source_channels_{number}", np.float32, [None, None, 3, None])
    key_steps, value_steps, value_mean = graph.node("Split", [channels], 3, axis=2, num_outputs=3)
    query *= key_steps
    lowest = query.apply("ReduceMin", [-1])
    shares = (_byte_product(query - lowest, keys) + lowest * sums).apply("Softmax")
    # A share that is too small for a byte gets the mean value.
    return _byte_product(shares, values) * value_steps + value_mean, shares


def _byte_product(rows: Value, matrix: Value) -> Value:
    """`rows` have no negative entry, and `matrix` is in int8."""
    steps = rows.apply("ReduceMax", [-1]) / float(_LARGEST_BYTE) + 1e-12
    return _product((rows / steps).apply("QuantizeLinear", 1.0, np.uint8(0)), matrix) * steps
