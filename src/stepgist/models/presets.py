"""Named recipes."""

from typing import NamedTuple

from stepgist.errors import UsageError
from stepgist.settings import Recipe


class Preset(NamedTuple):
    description: str
    recipe: Recipe


_READY = Recipe().with_changes(
    {
        "backbone.name": "facebook/bart-large-cnn",
        "backbone.dropout": 0,
        "lora.rank": 16,
        "lora.encoder": "above-fusion",
        "frames.encoder": "google/siglip-base-patch16-224",
        "frames.positions": "time",
        "frames.standardize": True,
        "temporal.dropout": 0,
        "fusion.layers": [11],
        "fusion.dropout": 0,
        "fusion.norm": False,
        "fusion.init": "identity",
        "text.targets": ["title", "summary", "steps"],
        "text.source_tokens": 640,
        "text.target_tokens": 96,
        "decoding.beams": 4,
        "decoding.max_sentences": 2,
        "decoding.batch_size": 4,
        "data.missing_frames": 0.1,
        "data.foreign_frames": 0.3,
        "data.glimpses": 5,
        "data.max_tokens": 448,
        "data.max_steps": 6,
        "train.epochs": 1,
        "train.minutes": 90,
        "train.batch_size": 4,
        "train.accumulation": 1,
        "train.sort_by_length": True,
        "train.lr": 4e-4,
        "train.new_lr": 1e-4,
        "train.weight_decay": 0,
        "train.schedule": "linear",
        "train.warmup_steps": 20,
        "train.validation_records": 24,
        "train.weights_dtype": "float16",
    }
)

PRESETS = {
    "clipsum": Preset("ClipSum as published: bart-base with CLIP, trained in full", Recipe()),
    "ready": Preset("The shipped model: ClipSum on bart-large-cnn with SigLIP and LoRA", _READY),
}


def preset(name: str) -> Recipe:
    if name not in PRESETS:
        raise UsageError(f"{name}: no such preset. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name].recipe
