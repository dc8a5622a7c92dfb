"""Seconds in each stage of one summary, without the cache. Hearing overlaps seeing and loading.

python benchmarks/stages.py VIDEO [SPEECH_MODEL]
"""

import json
import sys

from contenders import SECONDS, stage

with stage("all"):
    with stage("imports"):
        import stepgist
        from stepgist.inputs.media_reader import MediaReader
        from stepgist.notes.pointer.tagger import Tagger
        from stepgist.notes.seq2seq.onnx_model import OnnxModel
        from stepgist.settings import DEFAULT_SPEECH_MODEL
        from stepgist.transcripts.speech.recognizer import Recognizer
    for name, owner, method in (
        ("hearing", Recognizer, "_recognize"),
        ("seeing", MediaReader, "frames"),
        ("skimming the screen", MediaReader, "skim_screen"),
        ("following the screen", MediaReader, "scan_screen"),
        ("loading the model", OnnxModel, "__init__"),
        ("pointing", Tagger, "__call__"),
        ("writing", OnnxModel, "write"),
        ("encoding steps", MediaReader, "encode_texts"),
    ):
        setattr(owner, method, stage(name)(getattr(owner, method)))
    speech_model = sys.argv[2] if sys.argv[2:] else DEFAULT_SPEECH_MODEL
    stepgist.summarize(sys.argv[1], speech_model=speech_model, cache=False)
print(json.dumps({name: round(seconds, 1) for name, seconds in SECONDS.items()}))
