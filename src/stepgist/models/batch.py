"""The tensors that a network reads. Every mask is True where there is content."""

from typing import NamedTuple

from torch import Tensor

IGNORED_LABEL = -100


class Stream(NamedTuple):
    """One modality's states, (batch, length, width), and their mask, (batch, length)."""

    states: Tensor
    mask: Tensor

    def attendable(self) -> Tensor:
        """The mask, opened for rows with no content: a softmax over nothing would be NaN."""
        return self.mask | ~self.mask.any(dim=1, keepdim=True)


class Sources(NamedTuple):
    tokens: Tensor
    token_mask: Tensor
    features: Tensor
    frame_positions: Tensor
    frame_mask: Tensor


class Targets(NamedTuple):
    """A record's title, summary and steps share a row, so the decoder projects its source once.

    `sections` tells them apart and `positions` restarts with each.
    """

    tokens: Tensor
    positions: Tensor
    sections: Tensor
    labels: Tensor

    def label_count(self) -> int:
        return int((self.labels != IGNORED_LABEL).sum())
