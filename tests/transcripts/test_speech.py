import json
import shutil
import weakref
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import transformers
from builders import write_video
from faster_whisper import WhisperModel
from faster_whisper.audio import decode_audio, pad_or_trim
from faster_whisper.tokenizer import Tokenizer

from stepgist import InputError, Segment, UsageError
from stepgist.media.container import probe
from stepgist.research.metrics.rouge import rouge
from stepgist.runtime.beam_search import BeamSearch
from stepgist.runtime.storage import Cache
from stepgist.transcripts.speech import recognizer as speech
from stepgist.transcripts.speech import voice
from stepgist.transcripts.speech.onnx_whisper import CpuWhisper
from stepgist.transcripts.speech.recognizer import Recognizer
from stepgist.transcripts.speech.segmenting import window_segments, without_loops
from stepgist.transcripts.speech.translation import language_warnings
from stepgist.transcripts.speech.whisper import Batches

EXAMPLE = Path(__file__).parents[2] / "examples/repot-a-houseplant.mp4"


@pytest.fixture(scope="module")
def recognizer():
    return Recognizer("openai/whisper-tiny", "cpu", Cache())


@pytest.mark.real_weights
def test_speech_is_heard_once(recognizer, monkeypatch):
    transcript = recognizer.plan(probe(EXAMPLE)).finish()
    assert (transcript.origin, transcript.language) == ("speech", "en")
    assert "drainage hole" in transcript.text
    assert transcript.segments[-1].end == pytest.approx(probe(EXAMPLE).duration, abs=2)
    monkeypatch.delattr(Recognizer, "_windows")
    cached = recognizer.plan(probe(EXAMPLE))
    assert (cached.is_slow, cached.finish()) == (False, transcript)


@pytest.mark.real_weights
def test_streamed_speech_keeps_its_words_and_times(recognizer, monkeypatch, empty_cache):
    whole = recognizer.plan(probe(EXAMPLE)).finish()
    assert max(len(segment.text) for segment in whole.segments) <= 84
    monkeypatch.setattr(voice, "_STRETCH_SECONDS", 5)
    monkeypatch.setattr(speech, "_VERSION", "streamed")
    streamed = recognizer.plan(probe(EXAMPLE)).finish()
    assert rouge([streamed.text], [whole.text])["rouge1"] > 93
    assert streamed.segments[-1].start == pytest.approx(whole.segments[-1].start, abs=1)


@pytest.mark.real_weights
def test_sound_that_was_heard_is_let_go(recognizer, monkeypatch):
    sounds, held = [], []

    def stretches(_):
        for number in range(20):
            sound = np.zeros(30 * 16_000, np.float32)
            sounds.append(weakref.ref(sound))
            yield voice.Stretch(number, [], [sound] * 4)

    def windows(_, stretches, *others):
        for stretch in stretches:
            held.append(sum(sound() is not None for sound in list(sounds)))
            start, end = stretch.start, stretch.start + 1
            yield "en", start, end, [Segment(start=start, end=end, text=f"Step {start}.")]

    monkeypatch.setattr(speech, "voice_stretches", stretches)
    monkeypatch.setattr(Recognizer, "_detect_language", lambda *_: "en")
    monkeypatch.setattr(Recognizer, "_windows", windows)
    monkeypatch.setattr(recognizer, "_cache", Cache(enabled=False))
    transcript = recognizer.plan(probe(EXAMPLE)).finish()
    assert [segment.start for segment in transcript.segments] == list(range(20))
    # The opening, the one in hand, and the one that is read ahead.
    assert max(held) <= 3


def test_a_quiet_onset_is_kept_without_overlap_or_an_overlong_window(monkeypatch):
    rate, frame = 16_000, 512
    voiced = np.zeros(100 * rate // frame + 1)
    for start, end in [(5, 8), (9, 12), (20, 95)]:
        voiced[start * rate // frame : end * rate // frame] = 1
    monkeypatch.setattr("faster_whisper.vad.get_vad_model", lambda: lambda samples: voiced)
    monkeypatch.setattr(voice, "audio_stretches", lambda *_: [(0, np.zeros(100 * rate, "f"))])
    [stretch] = voice.voice_stretches(None)
    first, second, third = stretch.spans[:3]
    assert [first["start"] / rate, third["start"] / rate] == pytest.approx([4.2, 19.2], abs=0.05)
    assert second["start"] == first["end"]
    assert max(map(len, stretch.windows)) <= voice.WINDOW_SECONDS * rate


@pytest.mark.real_weights
def test_a_window_that_greedy_search_ends_early_is_heard_again(
    recognizer, monkeypatch, empty_cache
):
    start = BeamSearch.__init__

    def hasty(search, prompt, rules, *others):
        start(search, prompt, rules._replace(max_length=10) if rules.beams == 1 else rules, *others)

    monkeypatch.setattr(BeamSearch, "__init__", hasty)
    assert "roots" in recognizer.plan(probe(EXAMPLE)).finish().text


@pytest.mark.real_weights
@pytest.mark.parametrize(("seconds", "least"), [(30, 0.99), (20, 0.95), (4, 0.95)])
def test_the_encoder_graph_matches_float32(recognizer, seconds, least):
    """A shorter window is encoded with a sample of its padding."""
    whisper, sound = recognizer._whisper, decode_audio(str(EXAMPLE))
    parts = (sound[: 16_000 * seconds], sound[-16_000 * seconds :])
    windows = np.stack([pad_or_trim(whisper.feature_extractor(part)) for part in parts])
    stock = transformers.WhisperModel.from_pretrained(recognizer._snapshot.folder).encoder
    exact = stock(torch.tensor(windows)).last_hidden_state
    states = np.concatenate([window.states for window in whisper.encode(windows)])
    cosines = torch.cosine_similarity(exact, torch.tensor(states), 2)
    assert cosines[:, : 50 * seconds].mean(1).min() > least


@pytest.mark.real_weights
def test_words_and_their_times_are_those_of_ctranslate2(recognizer):
    def words(model):
        windows, _ = Batches(model).transcribe(
            str(EXAMPLE), "en", beam_size=1, word_timestamps=True
        )
        return [word for window in windows for word in window.words]

    folder = str(speech.converted(recognizer._snapshot))
    found, expected = (
        words(recognizer._whisper),
        words(WhisperModel(folder, "cpu", compute_type="float32")),
    )
    same = [
        a for a in expected if any(a.word == b.word and abs(a.end - b.end) < 0.2 for b in found)
    ]
    assert expected[-1].end > 30
    assert len(same) > 0.9 * len(expected)


@pytest.mark.real_weights
def test_each_window_is_encoded_once():
    recognizer, calls = Recognizer("openai/whisper-tiny", "cpu", Cache(enabled=False)), []
    encoder = recognizer._whisper.model._encoder
    recognizer._whisper.model._encoder = lambda inputs: calls.append(1) or encoder(inputs)
    recognizer.plan(probe(EXAMPLE)).finish()
    [stretch] = voice.voice_stretches(probe(EXAMPLE))
    assert len(calls) == len(stretch.windows) == 2


@pytest.mark.real_weights
def test_a_glossary_spells_names(recognizer):
    assert "house plant" in recognizer.plan(probe(EXAMPLE)).finish().text
    pending = recognizer.plan(probe(EXAMPLE), glossary=["houseplant", "re-pot"])
    assert pending.is_slow
    primed = pending.finish()
    assert "houseplant" in primed.text
    with pytest.raises(UsageError, match="glossary is longer"):
        recognizer.plan(probe(EXAMPLE), glossary=[f"Name{n}" for n in range(100)]).finish()


@pytest.mark.real_weights
def test_music_gives_no_words(recognizer, tmp_path):
    clock = np.arange(160_000) / 16_000
    tune = 0.2 * np.sin(2 * np.pi * clock * (220 + 55 * (np.floor(3 * clock) % 5)))
    video = write_video(tmp_path / "music.mp4", [0] * 100, sound=[tune, tune])
    assert recognizer.plan(probe(video)).finish().origin == "none"


@pytest.mark.real_weights
def test_an_unknown_language_is_a_wrong_call(recognizer):
    with pytest.raises(UsageError, match="no such language"):
        recognizer.plan(probe(EXAMPLE), "klingon").finish()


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


@pytest.mark.real_weights
def test_a_moment_that_sounds_like_a_voice_is_not_listened_to(recognizer, ffmpeg, tmp_path):
    tune = r"0.2*sin(2*PI*t*(220+55*mod(floor(t*3)\,5)))+0.1*sin(2*PI*110*t):s=16000"
    music = ffmpeg(f"-f lavfi -i aevalsrc={tune} -t 10", tmp_path / "music.m4a")
    pending = recognizer.plan(probe(music))
    assert (pending.is_slow, pending.finish().text) == (False, "")


@pytest.mark.parametrize(("probability", "kept"), [(0.1, []), (0.9, ["you"])])
def test_a_stray_word_for_music_is_dropped(probability, kept):
    word = SimpleNamespace(word=" you", start=0, end=0.4, probability=probability)
    window = SimpleNamespace(text=" you", words=[word], no_speech_prob=0.9, avg_logprob=-0.66)
    assert [segment.text for segment in window_segments(window, 0)] == kept


@pytest.mark.real_weights
def test_a_window_that_loops_is_heard_again(recognizer, monkeypatch):
    first_pass = Batches.first_pass

    def stuck(*arguments):
        heard = first_pass(*arguments)
        heard[0][0] |= {"text": " Press it." * 40, "words": [], "compression_ratio": 9}
        return heard

    monkeypatch.setattr(Batches, "first_pass", stuck)
    monkeypatch.setattr("stepgist.transcripts.speech.whisper._LONGEST_GAP_SECONDS", 30)
    monkeypatch.setattr(recognizer, "_cache", Cache(enabled=False))
    assert "drainage hole" in recognizer.plan(probe(EXAMPLE), "en").finish().text


@pytest.mark.real_weights
def test_an_accent_that_passes_for_another_language_at_first(recognizer, monkeypatch):
    guesses = iter([[("cy", 0.85), ("en", 0.1)], *[[("en", 0.9), ("cy", 0.05)]] * 3])
    monkeypatch.setattr(
        CpuWhisper, "detect_language", lambda *_, **__: (*(shares := next(guesses))[0], shares)
    )
    stretch = voice.Stretch(0, [], [np.zeros(30 * 16_000, np.float32)] * 5)
    assert recognizer._detect_language([stretch]) == "en"


@pytest.fixture(scope="module")
def distilled(recognizer, tmp_path_factory):
    """whisper-tiny with half its decoder, and the alignment heads of all of it."""
    teacher, folder = recognizer._snapshot.folder, tmp_path_factory.mktemp("distilled")
    model = transformers.WhisperForConditionalGeneration.from_pretrained(teacher, decoder_layers=2)
    model.save_pretrained(folder)
    for file in teacher.iterdir():
        if file.name not in ("config.json", "model.safetensors"):
            shutil.copyfile(file, folder / file.name)
    return Recognizer(str(folder), "cpu", Cache(enabled=False))


@pytest.mark.real_weights
def test_a_distilled_model_aligns_with_heads_that_it_has(distilled):
    config = json.loads((speech.converted(distilled._snapshot) / "config.json").read_bytes())
    assert {layer for layer, _ in config["alignment_heads"]} == {1}
    windows = distilled._whisper.encode(np.zeros((80, 3000), np.float32))
    tokenizer = Tokenizer(distilled._whisper.hf_tokenizer, True, "transcribe", "en")
    model, options = distilled._whisper.model, {"max_length": 12, "suppress_tokens": []}
    [found] = model.generate(windows, [tokenizer.sot_sequence], beam_size=1, **options)
    [aligned] = model.align(windows, None, None, [3000], 7)
    assert aligned.alignments[-1] == [len(found.sequences_ids[0]), 1499]


@pytest.mark.real_weights
def test_a_model_with_a_shortened_decoder_is_not_asked_to_translate(distilled):
    with pytest.raises(InputError, match=r"not English \(de\), and .* does not translate"):
        distilled.plan(probe(EXAMPLE), "de")


@pytest.mark.real_weights
def test_output_that_is_still_foreign_is_never_called_translated(recognizer, monkeypatch):
    german = "Heute streichen wir den Zaun. Schleifen Sie zuerst das alte Holz."
    windows = [("de", 9, 20, [Segment(start=9, end=20, text=german)])]
    monkeypatch.setattr(Recognizer, "_windows", lambda *_: windows)
    monkeypatch.setattr(recognizer, "_cache", Cache(enabled=False))
    with pytest.raises(InputError, match="does not translate"):
        recognizer.plan(probe(EXAMPLE), "de").finish()
    windows.insert(0, ("en", 0, 9, [Segment(start=0, end=9, text="Sand it.")]))
    transcript = recognizer.plan(probe(EXAMPLE)).finish()
    [warning] = language_warnings(transcript)
    assert (transcript.text, warning.code) == ("Sand it.", "untranslated")
    assert "de from 9 s to 20 s" in warning.message


@pytest.mark.real_weights
def test_speech_that_stays_in_its_language_is_not_translated(distilled, monkeypatch):
    tasks = []

    def transcribe(self, samples, *, task, **_):
        tasks.append(task)
        said = {"text": " Hallo.", "words": [], "avg_logprob": 0, "no_speech_prob": 0}
        return [SimpleNamespace(start=0, end=2, seek=0, **said)], None

    monkeypatch.setattr(Batches, "transcribe", transcribe)
    transcript = distilled.plan(probe(EXAMPLE), "de", as_spoken=True).finish()
    assert (tasks, transcript.language, transcript.text) == (["transcribe"], "de", "Hallo.")
    assert not list(language_warnings(transcript))
