"""The ONNX graphs of BART against torch, their reference."""

import json
import shutil

import pytest
import torch
from builders import SPEECH, clip, tiny_model

from stepgist import ModelError
from stepgist.notes.model_folder import open_folder, save_folder
from stepgist.notes.seq2seq.codec import Source
from stepgist.notes.seq2seq.onnx_graphs import BartGraphs
from stepgist.notes.seq2seq.onnx_model import OnnxModel, can_run_on_onnx
from stepgist.research.models.model import Model
from stepgist.research.models.presets import preset
from stepgist.runtime import onnx_decoder as decoder
from stepgist.runtime.beam_search import SearchRules
from stepgist.runtime.onnx_layers import Layer

SOURCES = [Source(SPEECH, clip(3)), Source("Sand it.", clip(1)), Source(""), Source("Wipe </s> it")]
TARGETS = ["title", "summary", "steps"]
# A preset, and changes to it.
DESIGNS = {
    "lora": ("clipsum", {"lora__rank": 2, "lora__alpha": 3, "fusion__norm": False}),
    "fine-tuned": ("clipsum", {"fusion__layers": [1, 2], "distillation__layers": [2]}),
    "text-only": ("bart", {}),
}


@pytest.fixture(scope="module", params=DESIGNS)
def engines(request, backbones, tmp_path_factory):
    """Without int8, so that the two must agree token for token."""
    name, changes = DESIGNS[request.param]
    model = tiny_model(name, backbones, text__targets=TARGETS, **changes)
    weights = model.network.trained_weights()
    # Fresh weights make all tokens about equally likely, and rounding would break the ties.
    for weight in weights.values():
        if weight.ndim == 2:
            torch.nn.init.normal_(weight, std=0.3)
        else:
            weight += 0.1 * torch.randn_like(weight)
    path = tmp_path_factory.mktemp("model")
    save_folder(path, name, model.recipe, weights, [], "")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Layer, "int8_linear", Layer.linear)
        return Model.load(open_folder(path)), OnnxModel(open_folder(path))


@pytest.mark.parametrize(
    "rules",
    [
        SearchRules(4, 30, 3, 1.0, early_stopping=True),
        SearchRules(3, 24, 2, 2.0, early_stopping=False),
        SearchRules(2, 24, 0, 0.0, early_stopping=False),
        SearchRules(1, 20, 1, 1.0, early_stopping=True),
    ],
)
def test_it_finds_the_sequences_that_transformers_finds(engines, rules, monkeypatch):
    monkeypatch.setattr(decoder, "_SLOTS_AT_A_TIME", 2)
    reference, onnx = engines
    expected, found = (e.search(SOURCES, dict.fromkeys(TARGETS, rules)) for e in engines)
    marks = reference.codec.tokenizer
    for wanted, given in zip(expected, found, strict=True):
        for target, (tokens, *_) in given.items():
            assert wanted[target][0][: len(tokens)] == tokens
            assert set(wanted[target][0][len(tokens) :]) <= {marks.pad, marks.end}
    assert onnx.write(SOURCES) == reference.write(SOURCES)


def test_a_trained_model_writes_the_same_in_int8(painter, monkeypatch):
    folder = open_folder(painter)
    sources = [Source(SPEECH), Source("Wipe off the dust."), Source("Sand the old wood.")]
    assert OnnxModel(folder).write(sources) == Model.load(folder).write(sources)
    monkeypatch.delattr(BartGraphs, "write")
    assert OnnxModel(folder).write(sources[:1])[0].steps == ["Sand it", "Wipe it"]


def test_what_stays_in_torch(backbones):
    def runs(name, backbone="bart", **changes):
        changes = {key.replace("__", "."): value for key, value in changes.items()}
        recipe = preset(name).with_changes({"backbone.name": str(backbones[backbone])} | changes)
        return can_run_on_onnx(recipe)

    assert all(map(runs, ("ready", "clipsum", "bart")))
    assert not any(map(runs, ("pg", "swvr", "vg-bart")))
    assert not runs("t5", "t5")
    assert not runs("clipsum", fusion__kind="film")
    assert not runs("clipsum", frames__fine_tune=True)


@pytest.mark.parametrize("layers", [[], [1]])
def test_weights_that_do_not_fit_the_settings_are_refused(painter, tmp_path, layers):
    copy = shutil.copytree(painter, tmp_path / "copy")
    config = json.loads((copy / "config.json").read_bytes())
    config["recipe"]["fusion"]["layers"] = layers
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match=r"do not fit the settings, first at fusions\."):
        OnnxModel(open_folder(copy))
