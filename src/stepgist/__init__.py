"""Tell what an instructional video teaches: a title, a summary and steps."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from stepgist.errors import InputError, ModelError, StepgistError, StorageError, UsageError
from stepgist.records import Chapter, Notice, Segment, Step, Summary, Transcript

if TYPE_CHECKING:
    from stepgist.api import load, summarize
    from stepgist.evaluation.run import evaluate
    from stepgist.experiments.run import compare
    from stepgist.labelling.run import label
    from stepgist.library.extraction import extract
    from stepgist.metrics.scores import score
    from stepgist.summarizing.summarizer import Summarizer
    from stepgist.training.run import train

__all__ = [
    "Chapter",
    "InputError",
    "ModelError",
    "Notice",
    "Segment",
    "Step",
    "StepgistError",
    "StorageError",
    "Summarizer",
    "Summary",
    "Transcript",
    "UsageError",
    "compare",
    "evaluate",
    "extract",
    "label",
    "load",
    "score",
    "summarize",
    "train",
]

# Each library reads its switch once, as it starts. Every way in, a worker's too, passes here first.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_XET_TELEMETRY_ENABLED", "0")

# These import torch, which takes seconds, so they wait until they are used.
_HEAVY = {
    "Summarizer": "stepgist.summarizing.summarizer",
    "compare": "stepgist.experiments.run",
    "evaluate": "stepgist.evaluation.run",
    "extract": "stepgist.library.extraction",
    "label": "stepgist.labelling.run",
    "load": "stepgist.api",
    "score": "stepgist.metrics.scores",
    "summarize": "stepgist.api",
    "train": "stepgist.training.run",
}


def __getattr__(name: str) -> object:
    if name not in _HEAVY:
        raise AttributeError(f"module 'stepgist' has no attribute {name!r}")
    return getattr(import_module(_HEAVY[name]), name)
