"""A random Whisper model after conversion, against the same model on torch."""

import json

import ctranslate2
import numpy as np
import pytest
import torch
import transformers
from tokenizers import Tokenizer
from tokenizers.models import WordLevel

from stepgist import ModelError
from stepgist.runtime.hub import locate
from stepgist.runtime.onnx import Graph
from stepgist.transcripts.speech.checkpoint import Checkpoint
from stepgist.transcripts.speech.conversion import convert
from stepgist.transcripts.speech.onnx_graphs import build_graphs
from stepgist.transcripts.speech.onnx_whisper import OnnxWhisper

WINDOW = np.random.default_rng(0).normal(size=(1, 80, 3000)).astype(np.float32)
LANGUAGES = ["<|en|>", "<|de|>", "<|haw|>"]
TASKS = ["<|translate|>", "<|transcribe|>", "<|nospeech|>", "<|notimestamps|>"]
# CTranslate2 knows a multilingual model by its empty token.
WORDS = ["", "<|endoftext|>", "<|startoftranscript|>", *LANGUAGES, *TASKS]


@pytest.fixture(scope="module")
def whisper(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    sizes = {"layers": 2, "attention_heads": 2, "ffn_dim": 64}
    config = transformers.WhisperConfig(
        d_model=32,
        **{f"{side}_{name}": n for side in ("encoder", "decoder") for name, n in sizes.items()},
    )
    torch.manual_seed(0)
    model = transformers.WhisperForConditionalGeneration(config).eval().requires_grad_(False)
    for weight in model.parameters():
        weight += 0.1 * torch.randn_like(weight)
    model.save_pretrained(folder, max_shard_size="1MB")
    vocabulary = {word: number for number, word in enumerate(WORDS)}
    tokenizer = Tokenizer(WordLevel(vocabulary, ""))
    tokenizer.add_special_tokens(WORDS[1:])
    tokenizer.save(str(folder / "tokenizer.json"))
    return model, locate(str(folder))


def test_the_encoders_graph_gives_torchs_states(whisper, tmp_path, without_int8):
    model, snapshot = whisper
    build_graphs(snapshot, tmp_path)
    [found] = Graph(tmp_path / "encoder.onnx")({"window": WINDOW, "kept": np.arange(1500)})
    np.testing.assert_allclose(found, model.model.encoder(torch.tensor(WINDOW))[0], atol=1e-4)


@pytest.mark.parametrize("beams", [1, 3])
def test_the_decoders_graph_gives_torchs_probabilities(whisper, tmp_path, without_int8, beams):
    model, snapshot = whisper
    build_graphs(snapshot, tmp_path)
    engine, prompt = OnnxWhisper(Checkpoint(snapshot), tmp_path), [2, 3, 7, 9]
    sounds = [WINDOW[0], WINDOW[0, ::-1]]
    windows = list(map(engine.encode, sounds))
    engine.generate(windows, [prompt] * 2, beam_size=beams, max_length=20, suppress_tokens=[])
    for sound, window in zip(sounds, windows, strict=True):
        tokens = torch.tensor([window.beam.tokens])
        logits = model(torch.tensor(sound.copy())[None], decoder_input_ids=tokens[:, :-1]).logits
        expected = logits.log_softmax(2).gather(2, tokens[:, 1:, None]).ravel()[len(prompt) - 1 :]
        np.testing.assert_allclose(window.beam.scores, expected, atol=0.02)


def test_the_converted_model_gives_torchs_probabilities(whisper, tmp_path):
    model, snapshot = whisper
    convert(snapshot, tmp_path)
    assert json.loads((tmp_path / "config.json").read_bytes())["lang_ids"] == [3, 4, 5]
    converted = ctranslate2.models.Whisper(str(tmp_path), compute_type="float32")
    [found] = converted.detect_language(ctranslate2.StorageView.from_array(WINDOW))
    logits = model(torch.tensor(WINDOW), decoder_input_ids=torch.tensor([[2]])).logits
    expected = dict(zip(LANGUAGES, logits[0, 0, 3:6].softmax(0).tolist(), strict=True))
    assert dict(found) == pytest.approx(expected, abs=0.01)


def test_another_model_is_refused(bart, tmp_path):
    with pytest.raises(ModelError, match="is no Whisper model"):
        convert(locate(str(bart)), tmp_path)
