"""BART with ClipSum's fusion on int8 ONNX Runtime, from graphs that are prepared on first use."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from stepgist.notes.model_folder import WEIGHTS, ModelFolder
from stepgist.notes.seq2seq.codec import Codec, Source
from stepgist.notes.seq2seq.generator import Sequences, TextGenerator
from stepgist.notes.seq2seq.tokenizer import SubwordTokenizer
from stepgist.runtime.beam_search import BeamSearch, SearchRules
from stepgist.runtime.devices import return_free_memory
from stepgist.runtime.hub import Snapshot, locate
from stepgist.runtime.onnx import Graph
from stepgist.runtime.onnx_decoder import decode
from stepgist.runtime.storage import fingerprint, prepared
from stepgist.settings import Recipe, Target

_ENCODER = "encoder.onnx"
_DECODER = "decoder.onnx"
_TOKENIZER = "tokenizer.json"
# Raise this when the same model would give other graphs.
_VERSION = 3
# Each source's keys and values take up to 100 MB.
_MOST_SOURCES = 4


def has_onnx_design(recipe: Recipe) -> bool:
    """True for a pretrained model, alone or with ClipSum's fusion of frozen features."""
    if recipe.scratch.network or recipe.frames.fine_tune:
        return False
    return not recipe.has_vision or recipe.fusion.kind == recipe.temporal.kind == "clipsum"


def can_run_on_onnx(recipe: Recipe) -> bool:
    """True for such a design on BART. The backbone is downloaded, if need be, to find out."""
    if not has_onnx_design(recipe):
        return False
    backbone = _backbone_of(recipe)
    config = backbone.config()
    is_bart = config.get("model_type") == "bart" and config.get("tie_word_embeddings", True)
    return bool(is_bart) and (backbone.folder / _TOKENIZER).exists()


def _backbone_of(recipe: Recipe) -> Snapshot:
    return locate(recipe.backbone.name, recipe.backbone.revision)


def prepared_model(folder: ModelFolder) -> Path:
    """The folder of the model's graphs."""

    def prepare(target: Path) -> None:
        from stepgist.notes.seq2seq.onnx_graphs import BartGraphs

        graphs = BartGraphs(folder.recipe, _backbone_of(folder.recipe), folder.path / WEIGHTS)
        graphs.write(target / _ENCODER, target / _DECODER)

    key = fingerprint("model", _VERSION, folder.info.revision)
    return prepared(f"graphs/{key}", f"the model {folder.name}", prepare)


class OnnxModel(TextGenerator):
    def __init__(self, folder: ModelFolder) -> None:
        path, self.recipe = prepared_model(folder), folder.recipe
        backbone = _backbone_of(self.recipe)
        stock = Tokenizer.from_file(str(backbone.folder / _TOKENIZER))
        tokenizer = SubwordTokenizer(stock, backbone.config(), self.recipe.text.special_tokens)
        self.codec = Codec(self.recipe, tokenizer, folder.read_zero_shot())
        self._encoder, self._decoder = Graph(path / _ENCODER), Graph(path / _DECODER)

    @property
    def batch_size(self) -> int:
        return min(self.recipe.decoding.batch_size, _MOST_SOURCES)

    def search(self, sources: Sequence[Source], rules: Mapping[Target, SearchRules]) -> Sequences:
        codec, end = self.codec, self.codec.tokenizer.end
        searches = [{t: BeamSearch(codec.prompt(t), rules[t], end) for t in rules} for _ in sources]
        decode(self._decoder, self._encoded(sources), [list(row.values()) for row in searches])
        return_free_memory()
        return [{target: row[target].results for target in rules} for row in searches]

    def _encoded(self, sources: Sequence[Source]) -> dict[str, np.ndarray]:
        """The decoder's inputs, padded to the longest source."""
        given = [self.codec.source_arrays([source]) for source in sources]
        lengths = np.array([arrays["tokens"].shape[1] for arrays in given])
        # One at a time, so that no work goes into padding.
        for row, (keys, values) in enumerate(map(self._encoder, given)):
            layers, _, heads, width, length = keys.shape
            if not row:
                all_keys = np.zeros((layers, len(given), heads, width, lengths.max()), np.float32)
                all_values = np.zeros(all_keys.mT.shape, np.float32)
            all_keys[:, row, :, :, :length] = keys[:, 0]
            all_values[:, row, :, :length] = values[:, 0]
        inputs = {"source_mask": np.arange(lengths.max()) < lengths[:, None]}
        for layer in range(layers):
            inputs[f"source_keys_{layer}"] = all_keys[layer]
            inputs[f"source_values_{layer}"] = all_values[layer]
        return inputs
