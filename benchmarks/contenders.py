"""What the speed benchmark compares stepgist with. Each prints its seconds by stage, as JSON.

    python benchmarks/contenders.py plain|peer|floor SPEECH_MODEL VIDEO...

For `peer` and `floor`, SPEECH_MODEL is the folder of a CTranslate2 model.
Like stepgist, `plain` and `peer` read subtitles that lie beside a video.
"""

import json
import os
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

SECONDS = Counter()
PEER = "HuggingFaceTB/SmolVLM2-256M-Video-Instruct"


@contextmanager
def stage(name):
    began = time.monotonic()
    yield
    SECONDS[name] += time.monotonic() - began


def subtitles_of(video):
    from stepgist.transcripts.reading import read_transcript

    files = (video.with_suffix(suffix) for suffix in (".srt", ".vtt"))
    return next((read_transcript(file, "sidecar").text for file in files if file.exists()), None)


def sound_of(video):
    from faster_whisper import decode_audio

    # It raises this for a file without sound.
    with suppress(IndexError):
        return decode_audio(str(video))


def pictures_of(video, count):
    import cv2
    import numpy as np
    from PIL import Image

    capture, pictures = cv2.VideoCapture(str(video)), []
    for number in np.linspace(0, capture.get(cv2.CAP_PROP_FRAME_COUNT) - 1, count):
        capture.set(cv2.CAP_PROP_POS_FRAMES, int(number))
        found, pixels = capture.read()
        pictures += [Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB))] if found else []
    return pictures


def faster_whisper(folder):
    from faster_whisper import BatchedInferencePipeline, WhisperModel

    threads = len(os.sched_getaffinity(0))
    model = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=threads)

    def hear(sound):
        segments, _ = BatchedInferencePipeline(model).transcribe(sound, beam_size=1)
        return "".join(segment.text for segment in segments)

    return hear


def floor(speech_model, videos):
    with stage("loading"):
        hear = faster_whisper(speech_model)
    for video in videos:
        with stage("speech"):
            if (sound := sound_of(video)) is not None:
                hear(sound)


def plain(speech_model, videos):
    """The ready model in float32. It tags the words, and writes for the first window only."""
    with stage("loading"):
        from dataclasses import replace
        from functools import cache

        from transformers import pipeline

        from stepgist.notes.loading import load_tagger
        from stepgist.notes.model_folder import open_folder
        from stepgist.notes.seq2seq.codec import Source
        from stepgist.research.models.model import Model
        from stepgist.results import Frames
        from stepgist.runtime.hub import locate
        from stepgist.vision.encoder_names import open_encoder

        folder = open_folder("ready")
        recipe = folder.recipe.with_changes({"decoding.beams": 5})
        model = Model.load(replace(folder, recipe=recipe), halve=False)
        tagger = load_tagger(folder, "cpu", onnx=False)
        encoder = open_encoder(recipe.frames)
        whisper = cache(
            lambda: pipeline("automatic-speech-recognition", str(locate(speech_model).folder))
        )
    for video in videos:
        with stage("speech"):
            text = subtitles_of(video)
            if text is None and (sound := sound_of(video)) is not None:
                options = {"task": "translate", "num_beams": 1}
                text = whisper()(sound, return_timestamps=True, generate_kwargs=options)["text"]
        if len((text or "").split()) < 20:
            continue
        with stage("decoding"):
            pictures = pictures_of(video, 50)
        with stage("frame encoder"):
            frames = Frames(encoder.encode(encoder.inputs(pictures)))
        with stage("writing"):
            tagger(text.split())
            print(model.write([Source(text, frames)]), file=sys.stderr)


def frame_prompt(frames, transcript, task):
    edge = "<fake_token_around_image>"
    tiles = f"{edge}<global-img>{'<image>' * 64}{edge}" * frames
    return f"<|im_start|>User:{tiles}Transcript: {transcript}\n{task}<end_of_utterance>\nAssistant:"


def peer(speech_model, videos):
    with stage("loading"):
        import torch
        import transformers

        from stepgist.runtime.hub import locate

        folder = locate(PEER).folder
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
        sizer = transformers.SmolVLMImageProcessorPil.from_pretrained(folder)
        model = transformers.AutoModelForImageTextToText.from_pretrained(
            folder, dtype=torch.float32
        )
        hear = faster_whisper(speech_model)
    for video in videos:
        with stage("speech"):
            text = subtitles_of(video)
            if text is None and (sound := sound_of(video)) is not None:
                text = hear(sound)
        if len((text or "").split()) < 20:
            continue
        with stage("decoding"):
            pictures = pictures_of(video, 16)
        with stage("writing"):
            # Its video processor needs torchvision. This is the same: one tile for each frame.
            seen = sizer([pictures], do_image_splitting=False, return_tensors="pt")
            task = "Give this video a title and a summary, and list its steps."
            prompt = frame_prompt(len(pictures), text, task)
            inputs = tokenizer(prompt, add_special_tokens=False, return_tensors="pt")
            tokens = model.generate(**inputs, **seen, do_sample=False, max_new_tokens=150)
            print(tokenizer.decode(tokens[0, inputs.input_ids.size(1) :]), file=sys.stderr)


if __name__ == "__main__":
    contender = {"plain": plain, "peer": peer, "floor": floor}[sys.argv[1]]
    contender(sys.argv[2], list(map(Path, sys.argv[3:])))
    print(json.dumps({name: round(seconds, 1) for name, seconds in SECONDS.items()}))
