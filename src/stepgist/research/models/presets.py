"""Named recipes."""

from typing import NamedTuple

from stepgist.errors import UsageError
from stepgist.settings import Recipe


class Preset(NamedTuple):
    description: str
    recipe: Recipe


_READY = Recipe().with_changes(
    {
        "backbone.dropout": 0,
        "lora.rank": 32,
        "lora.alpha": 64,
        "lora.encoder": 3,
        "pointer.backbone": "sentence-transformers/all-MiniLM-L12-v2",
        "frames.encoder": "google/siglip-base-patch16-224",
        "frames.seconds_apart": 15,
        "frames.cue_tokens": 48,
        "frames.positions": "time",
        "frames.standardize": True,
        "temporal.layers": 1,
        "temporal.dropout": 0,
        "fusion.dropout": 0,
        "fusion.norm": False,
        "fusion.init": "identity",
        "text.targets": ["title", "summary", "steps"],
        "text.source_tokens": 368,
        "text.target_tokens": 96,
        "decoding.beams": 4,
        "decoding.early_stopping": True,
        "decoding.no_repeat_ngram": 0,
        "decoding.max_sentences": 2,
        "decoding.faithful": True,
        "decoding.first_window": False,
        "decoding.batch_size": 4,
        "data.missing_frames": 0.1,
        "data.swapped_frames": 0.1,
        "data.foreign_frames": 0.2,
        "data.imagined_cues": 0.25,
        "train.epochs": 1,
        "train.batch_size": 4,
        "train.accumulation": 1,
        "train.sort_by_length": True,
        "train.lr": 5e-4,
        "train.new_lr": 5e-5,
        "train.weight_decay": 0,
        "train.schedule": "linear",
        "train.warmup_steps": 20,
        "train.validation_records": 64,
        "train.precision": "auto",
        "train.weights_dtype": "float16",
    }
)

_CLIPSUM = Recipe().with_changes({"frames.crop": False, "train.clip_norm": 0})

# The recipe of VG-BART's released code, which SWVR and the text-only baselines start from.
_VG = Recipe().with_changes(
    {
        "frames.encoder": "resnext-101-kinetics.pth",
        "frames.count": 256,
        "frames.sampling": "first",
        "text.target_tokens": 64,
        "text.special_tokens": False,
        "decoding.early_stopping": True,
        "train.batch_size": 4,
        "train.accumulation": 5,
        "train.weight_decay": 0,
        "train.patience": 100,
    }
)
_SWVR = _VG.with_changes(
    {
        # Every clip of a video of up to nine minutes, and clips from all over a longer one.
        "frames.count": 1024,
        "frames.sampling": "even",
        "temporal.kind": "swvr",
        "temporal.layers": 6,
        "temporal.heads": 8,
        "temporal.feed_forward": 768,
        "fusion.kind": "swvr",
        "fusion.keep_scale": True,
        "fusion.layers": [4, 5, 6],
        "fusion.heads": 8,
        "distillation.layers": [5, 6],
        "train.weight_decay": 1e-5,
        "train.cross_entropy": "sum",
        "train.clip_norm": 0,
    }
)
_VG_BART = _VG.with_changes(
    {
        "temporal.kind": "vg",
        "temporal.layers": 4,
        "temporal.heads": 8,
        "temporal.feed_forward": 2048,
        "fusion.kind": "vg",
        "fusion.keep_scale": True,
        "fusion.layers": [6],
        "fusion.gate": True,
    }
)
_VG_T5 = _VG_BART.with_changes(
    {
        "backbone.name": "google-t5/t5-base",
        "temporal.layers": 0,
        "fusion.layers": [12],
        "fusion.gate": False,
        "train.lr": 6e-4,
    }
)

_RNN = _VG.with_changes(
    {
        "scratch.network": "rnn",
        "frames.count": 1024,
        "text.source_tokens": 600,
        "text.target_tokens": 100,
        "text.special_tokens": True,
        "decoding.beams": 6,
        "decoding.early_stopping": False,
        "decoding.no_repeat_ngram": 0,
        "train.epochs": 50,
        "train.accumulation": 1,
        "train.lr": 1.5e-4,
        "train.decay": 1,
    }
)
_PG = _RNN.with_changes(
    {
        "scratch.network": "pg",
        "scratch.vocabulary": 50_000,
        "scratch.layers": 1,
        "scratch.dropout": 0,
        "text.source_tokens": 400,
        "decoding.beams": 4,
        "train.batch_size": 16,
        "train.clip_norm": 2,
    }
)
_TF = _RNN.with_changes(
    {
        "scratch.network": "transformer",
        "scratch.width": 512,
        "scratch.layers": 4,
        "scratch.dropout": 0.1,
        "text.source_tokens": 800,
        "train.epochs": 10,
        "train.batch_size": 8,
        "train.beta2": 0.98,
        "train.amsgrad": True,
        "train.clip_norm": 0.1,
    }
)
_HA = {"scratch.vision": "ha"}
_MFFG = {"scratch.vision": "mffg"}
_SFFG = {"scratch.vision": "sffg", "scratch.tied_output": True, "scratch.source_loss": 0.1}

PRESETS = {
    "clipsum": Preset("ClipSum: frozen CLIP features fused into one layer of bart-base", _CLIPSUM),
    "swvr": Preset("SWVR: bart-base with two-way fusion and self-distillation", _SWVR),
    "vg-bart": Preset("bart-base, fused through a forget gate and a visual Transformer", _VG_BART),
    "vg-t5": Preset("t5-base with multi-head fusion", _VG_T5),
    "bart": Preset("bart-base on text alone", _VG.without_vision()),
    "t5": Preset("t5-base on text alone", _VG_T5.without_vision()),
    "s2s": Preset("A GRU with Luong attention", _RNN.with_changes({"scratch.network": "s2s"})),
    "pg": Preset("The pointer-generator LSTM", _PG),
    "tf": Preset("A Transformer on text alone", _TF),
    "ha-rnn": Preset("A GRU with hierarchical attention over both", _RNN.with_changes(_HA)),
    "ha-tf": Preset("A Transformer with hierarchical attention over both", _TF.with_changes(_HA)),
    "mffg-rnn": Preset("ha-rnn after fusion with forget gates", _RNN.with_changes(_MFFG)),
    "mffg-tf": Preset("ha-tf after fusion with forget gates", _TF.with_changes(_MFFG)),
    "sffg": Preset(
        "Single-stage MFFG: a reconstruction from its abstract", _TF.with_changes(_SFFG)
    ),
    "ready": Preset("The shipped model: a pointer for notes, and ClipSum on them", _READY),
}


def preset(name: str) -> Recipe:
    """The recipe of the preset `name`. Raises `UsageError` if there is none."""
    if name not in PRESETS:
        raise UsageError(f"{name}: no such preset. Choose from {', '.join(PRESETS)}.")
    return PRESETS[name].recipe
