from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from builders import write_video
from faster_whisper.audio import decode_audio, pad_or_trim

from stepgist import UsageError
from stepgist.media.container import probe
from stepgist.metrics.rouge import rouge
from stepgist.perception import speech
from stepgist.perception.segmenting import without_loops
from stepgist.perception.speech import Recognizer
from stepgist.perception.whisper import Batches, CpuWhisper
from stepgist.storage import Cache

EXAMPLE = Path(__file__).parents[2] / "examples/repot-a-houseplant.mp4"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer("openai/whisper-tiny", "cpu", Cache())


@pytest.mark.real_weights
def test_speech_is_heard_once(recognizer, monkeypatch):
    transcript = recognizer.transcribe(probe(EXAMPLE))
    assert (transcript.origin, transcript.language) == ("speech", "en")
    assert "drainage hole" in transcript.text
    assert transcript.segments[-1].end == pytest.approx(probe(EXAMPLE).duration, abs=2)
    monkeypatch.delattr(Recognizer, "_recognize")
    assert recognizer.transcribe(probe(EXAMPLE)) == transcript


@pytest.mark.real_weights
def test_streamed_speech_keeps_its_words_and_times(recognizer, monkeypatch, empty_cache):
    whole = recognizer.transcribe(probe(EXAMPLE))
    assert max(len(segment.text) for segment in whole.segments) <= 84
    monkeypatch.setattr(speech, "_STRETCH_SECONDS", 5)
    monkeypatch.setattr(speech, "_VERSION", "streamed")
    streamed = recognizer.transcribe(probe(EXAMPLE))
    assert rouge([streamed.text], [whole.text])["rouge1"] > 93
    assert streamed.segments[-1].start == pytest.approx(whole.segments[-1].start, abs=1)


@pytest.mark.real_weights
def test_a_window_that_greedy_search_ends_early_is_heard_again(
    recognizer, monkeypatch, empty_cache
):
    generate = Batches.generate_segment_batched

    def hasty(batches, features, tokenizer, options):
        states, windows = generate(batches, features, tokenizer, options)
        if options.beam_size == 1:
            windows[0]["tokens"] = windows[0]["tokens"][:6]
        return states, windows

    monkeypatch.setattr(Batches, "generate_segment_batched", hasty)
    assert "roots" in recognizer.transcribe(probe(EXAMPLE)).text


@pytest.mark.real_weights
def test_the_encoder_graph_matches_float32(recognizer):
    whisper, sound = recognizer._whisper, decode_audio(str(EXAMPLE))
    windows = np.stack(
        [pad_or_trim(whisper.feature_extractor(s)) for s in np.array_split(sound, 2)]
    )
    stock = transformers.WhisperModel.from_pretrained(recognizer._snapshot.folder).encoder
    exact = stock(torch.tensor(windows)).last_hidden_state
    cosines = torch.cosine_similarity(exact, torch.tensor(np.array(whisper.encode(windows))), 2)
    assert cosines.mean(1).min() > 0.99


@pytest.mark.real_weights
def test_words_get_the_times_that_a_whole_batch_gives(recognizer, monkeypatch):
    def times():
        batches = Batches(recognizer._whisper)
        windows, _ = batches.transcribe(str(EXAMPLE), "en", beam_size=1, word_timestamps=True)
        return [word.start for window in windows for word in window.words]

    apart = times()
    monkeypatch.delattr(CpuWhisper, "find_alignment")
    assert max(apart) > 30
    assert np.mean(np.isclose(apart, times(), atol=0.1)) > 0.95


@pytest.mark.real_weights
def test_a_glossary_spells_names(recognizer):
    assert "house plant" in recognizer.transcribe(probe(EXAMPLE)).text
    primed = recognizer.transcribe(probe(EXAMPLE), glossary=["houseplant", "re-pot"])
    assert "houseplant" in primed.text
    with pytest.raises(UsageError, match="glossary is longer"):
        recognizer.transcribe(probe(EXAMPLE), glossary=[f"Name{n}" for n in range(100)])


@pytest.mark.real_weights
def test_music_gives_no_words(recognizer, tmp_path):
    clock = np.arange(160_000) / 16_000
    tune = 0.2 * np.sin(2 * np.pi * clock * (220 + 55 * (np.floor(3 * clock) % 5)))
    video = write_video(tmp_path / "music.mp4", [0] * 100, sound=[tune, tune])
    assert recognizer.transcribe(probe(video)).origin == "none"


@pytest.mark.real_weights
def test_an_unknown_language_is_a_wrong_call(recognizer):
    with pytest.raises(UsageError, match="no such language"):
        recognizer.transcribe(probe(EXAMPLE), "klingon")


@pytest.mark.real_weights
def test_a_gpu_without_its_library_gives_way_to_the_cpu(monkeypatch):
    def missing(name):
        raise OSError(name)

    monkeypatch.setattr(speech, "ctypes", SimpleNamespace(CDLL=missing))
    assert Recognizer("openai/whisper-tiny", "cuda:0", Cache())._whisper.model.device == "cpu"


@pytest.mark.parametrize(
    ("heard", "kept"),
    [
        ("Now " + "press the button, " * 9 + "and wait.", "Now press the button, and wait."),
        ("Keep stirring. Keep stirring.", "Keep stirring. Keep stirring."),
        ("It is 1,000,000,000,000,000 bytes.", "It is 1,000,000,000,000,000 bytes."),
        ("Play right, left, " * 4, "Play right, left, " * 4),
    ],
)
def test_only_loops_are_collapsed(heard, kept):
    assert without_loops(heard) == kept
