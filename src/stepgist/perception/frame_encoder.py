"""Frozen vision-language encoders that turn pictures into unit-length features."""

from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from PIL.Image import Image

from stepgist.errors import ModelError
from stepgist.hub import locate, quiet_loading

_BATCH_SIZE = 8


class _Family(NamedTuple):
    tower: str
    processor: str
    output: str
    width: Callable[[Any], int]


_CLIP = _Family(
    "CLIPVisionModelWithProjection",
    "CLIPImageProcessorPil",
    "image_embeds",
    lambda c: c.projection_dim,
)
_SIGLIP = _Family(
    "SiglipVisionModel",
    "SiglipImageProcessorPil",
    "pooler_output",
    lambda c: c.vision_config.hidden_size,
)
_FAMILIES = {"clip": _CLIP, "siglip": _SIGLIP}


class FrameEncoder:
    """The vision tower of a CLIP or SigLIP model. Its weights load on first use."""

    @quiet_loading()
    def __init__(self, name: str, revision: str | None = None, device: str = "cpu") -> None:
        self.snapshot = locate(name, revision)
        self._device = device
        self._config = transformers.AutoConfig.from_pretrained(
            self.snapshot.folder, trust_remote_code=False
        )
        if self._config.model_type not in _FAMILIES:
            raise ModelError(
                f"{name}: a {self._config.model_type} model is no frame encoder. "
                "Name a CLIP or SigLIP model."
            )
        self._family = _FAMILIES[self._config.model_type]
        self.width = self._family.width(self._config)

    @cached_property
    def _processor(self) -> Any:
        return getattr(transformers, self._family.processor).from_pretrained(self.snapshot.folder)

    @cached_property
    @quiet_loading()
    def _tower(self) -> Any:
        config = self._config.vision_config
        # CLIP keeps its projection's width outside the vision config.
        config.projection_dim = self.width
        tower = getattr(transformers, self._family.tower).from_pretrained(
            self.snapshot.folder, config=config, dtype=torch.float32
        )
        return tower.to(self._device).eval()

    @torch.inference_mode()
    def encode(self, pictures: Iterable[Image]) -> np.ndarray:
        """One float32 row per picture. Pictures are consumed lazily, to bound memory."""
        rows = [np.empty((0, self.width), np.float32)]
        pixels = (self._processor(images=p, return_tensors="pt").pixel_values for p in pictures)
        while batch := list(islice(pixels, _BATCH_SIZE)):
            output = self._tower(pixel_values=torch.cat(batch).to(self._device))
            rows.append(torch.nn.functional.normalize(output[self._family.output]).cpu().numpy())
        return np.concatenate(rows)
