"""What the tuned path costs in quality.

python benchmarks/parity.py DATA [summaries|features|speech]... [--speech-model NAME]
    [--recordings FILE...]

Each of the recordings has verbatim subtitles beside it.
"""

import argparse
import os
import re
from pathlib import Path

import numpy as np
from contenders import faster_whisper
from faster_whisper import decode_audio
from faster_whisper.vad import get_speech_timestamps
from ready_scores import mean_of

from stepgist.inputs.manifest import read_manifests
from stepgist.inputs.media_reader import MediaReader
from stepgist.media.audio import SAMPLE_RATE
from stepgist.media.container import probe
from stepgist.media.folders import media_files
from stepgist.media.frames import pictures_at, sample_times
from stepgist.notes.model_folder import open_folder
from stepgist.research.evaluation.predicting import predictor_for
from stepgist.research.evaluation.run import note_scores
from stepgist.research.metrics.rouge import rouge
from stepgist.runtime.hub import locate
from stepgist.settings import DEFAULT_SPEECH_MODEL
from stepgist.transcripts.speech.recognizer import converted
from stepgist.vision.encoder_names import open_encoder, open_onnx_encoder

SUBTITLED = ("linux_basic_commands.webm", "mammals.mp4", "polar_adaptations.webm")


def summaries(options):
    """On the validation records of notes/."""
    folder, scores = open_folder("ready"), []
    records = read_manifests([options.data / "notes/validation.jsonl"])
    for engine in ("onnx", "torch"):
        os.environ["STEPGIST_ENGINE"] = engine
        predictor = predictor_for(folder, records, options.speech_model, "cpu")
        told = predictor.predict("true")
        pairs = [([told[r.id].summary], [r.overview]) for r in records if r.overview]
        scores.append([rouge(*pair)["rouge1"] for pair in pairs])
        print(f"{engine}: ROUGE-1 {np.mean(scores[-1]):.2f},", note_scores(records, told))
    print("int8 minus torch:", mean_of(np.subtract(*scores)))


def features(options):
    settings = open_folder("ready").recipe.frames
    encoders, cosines = (open_encoder(settings), open_onnx_encoder(settings)), []
    for media in map(probe, media_files(options.data / "videos")):
        pictures = list(pictures_at(media, sample_times(media, 4)))
        exact, int8 = (encoder.encode(encoder.inputs(pictures)) for encoder in encoders)
        cosines += (exact * int8).sum(axis=1).tolist()
    print(f"cosine on {len(cosines)} frames: mean {np.mean(cosines):.4f}, least {min(cosines):.4f}")


def word_errors(heard, said):
    heard, said = (re.findall(r"[a-z0-9']+", text.lower()) for text in (heard, said))
    row = np.arange(len(said) + 1)
    for word in heard:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (np.array(said) != word)))
        row = np.minimum.accumulate(row - np.arange(len(row))) + np.arange(len(row))
    return row[-1], len(said)


def spoken_words(transcript, sound):
    """Without the cues of credits, which nobody speaks."""
    voiced = np.zeros(len(sound), bool)
    for span in get_speech_timestamps(sound, min_silence_duration_ms=160, speech_pad_ms=0):
        voiced[span["start"] : span["end"]] = True
    cues = [
        cue.text
        for cue in transcript.segments
        if voiced[int(cue.start * SAMPLE_RATE) : int(cue.end * SAMPLE_RATE)].sum() > SAMPLE_RATE / 2
    ]
    return " ".join(cues)


def speech(options):
    """Against faster-whisper alone, on the subtitled videos and on `--recordings`."""
    alone = faster_whisper(converted(locate(options.speech_model)))
    reader = MediaReader(open_folder("ready").recipe.frames, speech_model=options.speech_model)
    counts = {"stepgist": [], "faster-whisper": []}
    videos = [options.data / "videos" / name for name in SUBTITLED]
    for media in map(probe, [*videos, *options.recordings]):
        sound = decode_audio(str(media.path))
        said = spoken_words(reader.plan_transcript(media).finish(), sound)
        counts["faster-whisper"].append(word_errors(alone(sound), said))
        counts["stepgist"].append(word_errors(reader.plan_speech(media).finish().text, said))
    for name, own in counts.items():
        errors, words = np.sum(own, axis=0)
        each = [round(100 * e / w, 1) for e, w in np.array(own).tolist()]
        print(f"{name}: {100 * errors / words:.2f}% of {words} words wrong, by file {each}")


def main():
    checks = {check.__name__: check for check in (summaries, features, speech)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=list(checks))
    parser.add_argument("--speech-model", default=DEFAULT_SPEECH_MODEL)
    parser.add_argument("--recordings", type=Path, nargs="+", default=[])
    options = parser.parse_args()
    for name in options.checks:
        checks[name](options)


if __name__ == "__main__":
    main()
