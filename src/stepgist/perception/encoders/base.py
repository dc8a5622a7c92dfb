"""What every frame encoder does."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from PIL.Image import Image
from torch import nn

from stepgist.media.container import Media
from stepgist.media.frames import pictures_at, sample_times
from stepgist.settings import FrameSettings


class FrameEncoder:
    """Gives a row of features for each moment that it samples. Weights load on first use."""

    name: str
    # Identifies the weights and the preprocessing.
    revision: str
    width: int
    device: str
    batch_size = 8

    @property
    def tower(self) -> nn.Module:
        """Maps a batch of uint8 inputs to features."""
        raise NotImplementedError

    def inputs(self, pictures: Iterable[Image]) -> Iterator[np.ndarray]:
        """What the tower reads of each picture."""
        raise NotImplementedError

    def sample(self, media: Media, settings: FrameSettings) -> list[float]:
        return sample_times(media, settings.count)

    def inputs_at(self, media: Media, times: Sequence[float]) -> Iterator[np.ndarray]:
        return self.inputs(pictures_at(media, times))

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray | None:
        """Features that compare with the frames', or None for an encoder without a text side."""
        return None

    @torch.inference_mode()
    def encode(self, inputs: Iterator[np.ndarray]) -> np.ndarray:
        """One float32 row per input. Inputs are consumed lazily, to bound memory."""
        rows = [np.empty((0, self.width), np.float32)]
        while batch := list(islice(inputs, self.batch_size)):
            rows.append(self.tower(torch.from_numpy(np.stack(batch)).to(self.device)).cpu().numpy())
        return np.concatenate(rows)
