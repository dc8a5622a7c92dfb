"""Turns a Whisper checkpoint into CTranslate2's int8 model, which runs on a GPU."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np

from stepgist.runtime.hub import Snapshot
from stepgist.runtime.weights import Weights
from stepgist.transcripts.speech.checkpoint import Checkpoint, token_table

_TIMESTAMP_STEP_SECONDS = 0.02


def convert(snapshot: Snapshot, folder: Path) -> None:
    """Fill `folder` with the whole model, as faster-whisper loads it."""
    from ctranslate2.specs import WhisperSpec

    checkpoint, weights = Checkpoint(snapshot), Weights(snapshot.folder, "model.")
    config = checkpoint.config
    vocabulary = _vocabulary(checkpoint)
    spec = WhisperSpec(
        config["encoder_layers"],
        config["encoder_attention_heads"],
        config["decoder_layers"],
        config["decoder_attention_heads"],
    )
    # The largest matrix comes first, while nothing else takes up memory.
    table = token_table(weights)
    _set_int8(spec.decoder.embeddings, weights, table)
    if is_tied := config.get("tie_word_embeddings", True):
        spec.decoder.projection.weight = spec.decoder.embeddings.weight
    else:
        _set_int8(spec.decoder.projection, weights, "proj_out")
    _set_int8(spec.encoder.conv1, weights, "encoder.conv1")
    _set_int8(spec.encoder.conv2, weights, "encoder.conv2")
    _set_stack(spec.encoder, weights, "encoder")
    _set_stack(spec.decoder, weights, "decoder")

    spec.config.suppress_ids = checkpoint.generation.get("suppress_tokens") or []
    spec.config.suppress_ids_begin = checkpoint.suppressed_first
    spec.config.lang_ids = list(checkpoint.languages)
    spec.config.alignment_heads = checkpoint.alignment_heads
    spec.register_vocabulary(vocabulary)
    spec.validate()
    if is_tied:
        # An alias stores the matrix once. `optimize` would take seconds to find it.
        spec.decoder.projection.weight = "decoder/embeddings/weight"
    spec.save(str(folder))
    shutil.copyfile(snapshot.folder / "tokenizer.json", folder / "tokenizer.json")
    features = json.dumps({"feature_size": config["num_mel_bins"]})
    (folder / "preprocessor_config.json").write_text(features, encoding="utf-8")


def _vocabulary(checkpoint: Checkpoint) -> list[str]:
    numbers, size = checkpoint.tokenizer.get_vocab(), checkpoint.config["vocab_size"]
    words = sorted(numbers, key=numbers.__getitem__)[:size]
    # Older tokenizers leave out the timestamps, which come last.
    return words + [f"<|{n * _TIMESTAMP_STEP_SECONDS:.2f}|>" for n in range(size - len(words))]


def _set_stack(spec: Any, weights: Weights, side: str) -> None:
    spec.position_encodings.encodings = weights[f"{side}.embed_positions.weight"]
    _set_norm(spec.layer_norm, weights, f"{side}.layer_norm")
    for number, layer in enumerate(spec.layer):
        name = f"{side}.layers.{number}"
        _set_attention(layer.self_attention, weights, f"{name}.self_attn", ["qkv"])
        if side == "decoder":
            _set_attention(layer.attention, weights, f"{name}.encoder_attn", ["q", "kv"])
        _set_norm(layer.ffn.layer_norm, weights, f"{name}.final_layer_norm")
        _set_int8(layer.ffn.linear_0, weights, f"{name}.fc1")
        _set_int8(layer.ffn.linear_1, weights, f"{name}.fc2")


def _set_attention(spec: Any, weights: Weights, name: str, groups: list[str]) -> None:
    """`groups` says which of the query, key and value maps CTranslate2 joins into one."""
    _set_norm(spec.layer_norm, weights, f"{name}_layer_norm")
    for linear, parts in zip(spec.linear, [*groups, ["out"]], strict=True):
        _set_int8(linear, weights, *(f"{name}.{part}_proj" for part in parts))


def _set_norm(spec: Any, weights: Weights, name: str) -> None:
    spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]


def _set_int8(spec: Any, weights: Weights, *names: str) -> None:
    """Joins the maps `names`, and quantizes them at once, so that float32 never piles up."""
    spec.weight = np.concatenate([weights[f"{name}.weight"] for name in names])
    if any(f"{name}.bias" in weights for name in names):
        zeros = np.zeros(len(spec.weight) // len(names), np.float32)
        spec.bias = np.concatenate([weights.get(f"{name}.bias", zeros) for name in names])
    spec.validate()
    spec.optimize("int8")
