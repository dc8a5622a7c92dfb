"""Every setting of a model and its training.

A default never changes, and a new setting's default is what was done without it. Stored model
folders and experiments rely on that, so a paper's own choice belongs in its preset.
"""

import logging
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomli_w
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationError,
    field_validator,
    model_validator,
)

from stepgist.errors import InputError, UsageError
from stepgist.runtime.text_files import read_text

Target = Literal["title", "summary", "steps"]
Length = Literal["short", "normal", "long"]
Share = Annotated[float, Field(ge=0, le=1)]
Layers = Annotated[
    tuple[PositiveInt, ...], BeforeValidator(lambda v: (v,) if isinstance(v, int) else v)
]

# The value of `frames.encoder` for features that come from a manifest's .npy files.
FEATURE_FILES = "files"
DEFAULT_SPEECH_MODEL = "openai/whisper-small"
_PRETRAINED_SECTIONS = {"backbone", "lora", "temporal", "fusion", "distillation"}
_FREE_SETTINGS = {
    "train.checkpoint_minutes",
    "train.activation_checkpointing",
    "decoding.batch_size",
}
# Config files and model folders of version 0.1.0 hold these.
RETIRED_SETTINGS = (
    "data.glimpses",
    "data.glimpse_tokens",
    "data.outlines",
    "data.max_steps",
    "decoding.steps_grounding",
)


class _Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class BackboneSettings(_Section):
    name: str = "facebook/bart-base"
    revision: str | None = None
    dropout: Share | None = None


class LoraSettings(_Section):
    rank: NonNegativeInt = 0
    alpha: PositiveInt = 32
    encoder: Literal["all", "above-fusion", "none"] | PositiveInt = "all"


class PointerSettings(_Section):
    backbone: str | None = None
    revision: str | None = None
    rank: PositiveInt = 32
    epochs: PositiveInt = 2
    batch_size: PositiveInt = 4
    lr: PositiveFloat = 1e-3


class ScratchSettings(_Section):
    network: Literal["s2s", "pg", "rnn", "transformer"] | None = None
    vision: Literal["none", "ha", "mffg", "sffg"] = "none"
    vocabulary: PositiveInt | None = None
    embedding: PositiveInt = 128
    width: PositiveInt = 256
    layers: PositiveInt = 2
    heads: PositiveInt = 8
    feed_forward: PositiveInt = 2048
    dropout: Share = 0.3
    coverage: NonNegativeFloat = 0
    tied_output: bool = False
    source_loss: NonNegativeFloat = 0


class FrameSettings(_Section):
    encoder: str = "openai/clip-vit-base-patch32"
    revision: str | None = None
    width: PositiveInt | None = None
    count: PositiveInt = 50
    seconds_apart: NonNegativeFloat = 0
    sampling: Literal["even", "first"] = "even"
    crop: bool = True
    positions: Literal["index", "time"] = "index"
    standardize: bool = False
    fine_tune: bool = False
    cue_tokens: NonNegativeInt = 0


class TemporalSettings(_Section):
    kind: Literal["clipsum", "vg", "swvr"] = "clipsum"
    layers: NonNegativeInt = 2
    heads: PositiveInt = 4
    feed_forward: PositiveInt = 1024
    dropout: Share = 0.1


class FusionSettings(_Section):
    kind: str = "clipsum"
    layers: Layers = (5,)
    dropout: Share = 0.1
    norm: bool = True
    keep_scale: bool = False
    init: Literal["random", "identity"] = "random"
    heads: PositiveInt = 4
    direction: Literal["one-way", "two-way", "vision-first"] = "two-way"
    attention: Literal["multi-head", "dot-product", "projected-dot-product"] = "multi-head"
    width: PositiveInt = 256
    gate: bool = False


class DistillationSettings(_Section):
    layers: Layers = ()
    weight: NonNegativeFloat = 0.1
    distance: Literal["l2", "mse"] = "l2"


class TextSettings(_Section):
    targets: tuple[Target, ...] = ("summary",)
    source_tokens: Annotated[int, Field(ge=8)] = 512
    target_tokens: Annotated[int, Field(ge=2)] = 128
    special_tokens: bool = True
    english: bool = True

    @field_validator("targets")
    @classmethod
    def _need_summary(cls, targets: tuple[Target, ...]) -> tuple[Target, ...]:
        if "summary" not in targets:
            raise ValueError("must include summary")
        return targets


class DecodingSettings(_Section):
    beams: PositiveInt = 5
    length_penalty: float = 1.0
    early_stopping: bool = False
    no_repeat_ngram: NonNegativeInt = 3
    steps_no_repeat_ngram: NonNegativeInt = 4
    max_sentences: PositiveInt | None = None
    faithful: bool = False
    first_window: bool = True
    batch_size: PositiveInt = 8


class DataSettings(_Section):
    missing_frames: Share = 0
    swapped_frames: Share = 0
    foreign_frames: Share = 0
    imagined_cues: Share = 0
    max_tokens: PositiveInt | None = None


class TrainSettings(_Section):
    seed: NonNegativeInt = 0
    epochs: PositiveInt = 100
    minutes: PositiveFloat | None = None
    batch_size: PositiveInt = 16
    accumulation: PositiveInt = 4
    sort_by_length: bool = False
    lr: PositiveFloat = 3e-5
    new_lr: PositiveFloat = 1.5e-4
    weight_decay: NonNegativeFloat = 1e-5
    beta2: Annotated[float, Field(ge=0, lt=1)] = 0.999
    amsgrad: bool = False
    cross_entropy: Literal["mean", "sum"] = "mean"
    clip_norm: NonNegativeFloat = 1.0
    schedule: Literal["step", "linear"] = "step"
    decay: Share = 0.95
    decay_epochs: PositiveInt = 10
    warmup_steps: NonNegativeInt = 0
    patience: PositiveInt = 10
    validation_records: PositiveInt | None = None
    checkpoint_minutes: NonNegativeFloat = 5
    precision: Literal["float32", "bfloat16", "auto"] = "float32"
    activation_checkpointing: bool = False
    weights_dtype: Literal["float32", "float16"] = "float32"


class Recipe(_Section):
    """A model and how it is trained. docs/settings.md explains each key."""

    backbone: BackboneSettings = BackboneSettings()
    lora: LoraSettings = LoraSettings()
    pointer: PointerSettings = PointerSettings()
    scratch: ScratchSettings = ScratchSettings()
    frames: FrameSettings = FrameSettings()
    temporal: TemporalSettings = TemporalSettings()
    fusion: FusionSettings = FusionSettings()
    distillation: DistillationSettings = DistillationSettings()
    text: TextSettings = TextSettings()
    decoding: DecodingSettings = DecodingSettings()
    data: DataSettings = DataSettings()
    train: TrainSettings = TrainSettings()

    @model_validator(mode="after")
    def _leave_room_for_both(self) -> Self:
        if (
            self.frames.cue_tokens
            and not 8 <= self.frames.cue_tokens <= self.text.source_tokens / 2
        ):
            raise ValueError("frames.cue_tokens must be 0, or 8 to half of text.source_tokens")
        return self

    @property
    def has_vision(self) -> bool:
        return self.scratch.vision != "none" if self.scratch.network else bool(self.fusion.layers)

    @property
    def has_pointer(self) -> bool:
        return self.pointer.backbone is not None

    @property
    def evaluates_first_window(self) -> bool:
        """A pointer's notes always come from the whole transcript."""
        return self.decoding.first_window and not self.has_pointer

    def without_vision(self) -> Self:
        return self.with_changes(
            {"scratch.vision": "none"} if self.scratch.network else {"fusion.layers": []}
        )

    def in_use(self, *, defaults: bool = True) -> dict[str, dict[str, Any]]:
        """The sections that this kind of network reads, without their unset keys."""
        unused = _PRETRAINED_SECTIONS if self.scratch.network else {"scratch"}
        unused = unused if self.has_pointer else unused | {"pointer"}
        return self.model_dump(
            mode="json", exclude=unused, exclude_none=True, exclude_defaults=not defaults
        )

    def outcome_settings(self) -> dict[str, Any]:
        """What tells two runs apart. Defaults are left out, so a new setting changes nothing."""
        settings = dotted(self.in_use(defaults=False))
        return {key: value for key, value in settings.items() if key not in _FREE_SETTINGS}

    def to_toml(self) -> str:
        return tomli_w.dumps(self.in_use())

    def with_changes(self, changes: Mapping[str, Any]) -> Self:
        """A copy with `changes`, by keys such as `train.epochs`. An empty text unsets a key."""
        values = self.model_dump()
        # What was recorded about one pretrained model says nothing of another.
        if changes.get("backbone.name", self.backbone.name) != self.backbone.name:
            values["backbone"].update(revision=None)
        if changes.get("pointer.backbone", self.pointer.backbone) != self.pointer.backbone:
            values["pointer"].update(revision=None)
        if changes.get("frames.encoder", self.frames.encoder) != self.frames.encoder:
            values["frames"].update(revision=None, width=None)
        for key, value in changes.items():
            section, _, name = key.partition(".")
            if key in RETIRED_SETTINGS:
                logging.getLogger("stepgist").warning("warning: %s no longer has any effect", key)
                continue
            if name not in values.get(section, {}):
                raise UsageError(f"{key}: no such setting. `stepgist presets NAME` lists them.")
            values[section][name] = None if value == "" else value
        try:
            return self.model_validate(values)
        except ValidationError as error:
            problem = error.errors()[0]
            if not (key := ".".join(map(str, problem["loc"][:2]))):
                raise UsageError(f"{problem['ctx']['error']}.") from None
            raise UsageError(f"{key} cannot be {problem['input']!r}: {problem['msg']}.") from None


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except InputError as error:
        raise UsageError(str(error)) from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path}: cannot be read as TOML ({error}). Correct it.") from None


def dotted(tables: Mapping[str, Any]) -> dict[str, Any]:
    """{"train": {"epochs": 3}} as {"train.epochs": 3}."""
    changes: dict[str, Any] = {}
    for section, table in tables.items():
        if isinstance(table, dict):
            changes |= {f"{section}.{name}": value for name, value in table.items()}
        else:
            changes[section] = table
    return changes


def read_changes(path: Path) -> dict[str, Any]:
    """The settings of a TOML file, by dotted key."""
    return dotted(read_toml(path))


def parse_changes(assignments: Iterable[str]) -> dict[str, Any]:
    """Settings typed as KEY=VALUE. A value is TOML, or else plain text."""
    changes = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals:
            raise UsageError(f"{assignment}: write a setting as KEY=VALUE, such as train.epochs=3.")
        try:
            changes[key] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            changes[key] = text
    return changes
