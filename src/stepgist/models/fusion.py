"""Ways of mixing frames into text states. A new one is a subclass and a name in `FUSIONS`."""

from typing import ClassVar, Literal

import torch
from torch import nn
from torch.nn.functional import scaled_dot_product_attention

from stepgist.models.batch import Stream
from stepgist.settings import FusionSettings

Site = Literal["after-attention", "after-layer"]


class Fusion(nn.Module):
    """Maps (text, vision) to (text, vision) at one site of an encoder layer."""

    site: ClassVar[Site]

    def __init__(self, width: int, settings: FusionSettings) -> None:
        super().__init__()

    def forward(self, text: Stream, vision: Stream) -> tuple[Stream, Stream]:
        raise NotImplementedError


class ClipSumFusion(Fusion):
    """Z = softmax(Lin(A) Lin(U)^T / sqrt(d)) Lin(U), then B = LN(A + Drop(Lin([A;Z])))."""

    site = "after-attention"

    def __init__(self, width: int, settings: FusionSettings) -> None:
        super().__init__(width, settings)
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Linear(2 * width, width)
        self.dropout = nn.Dropout(settings.dropout)
        self.norm = nn.LayerNorm(width) if settings.norm else nn.Identity()
        if settings.init == "identity":
            nn.init.eye_(self.value.weight)
            nn.init.zeros_(self.output.weight)
            nn.init.zeros_(self.output.bias)

    def forward(self, text: Stream, vision: Stream) -> tuple[Stream, Stream]:
        seen = scaled_dot_product_attention(
            self.query(text.states),
            self.key(vision.states),
            self.value(vision.states),
            attn_mask=vision.attendable()[:, None, :],
        )
        # Z is zero for a record without frames.
        seen = seen * vision.mask.any(dim=1)[:, None, None]
        update = self.dropout(self.output(torch.cat([text.states, seen], dim=-1)))
        return text._replace(states=self.norm(text.states + update)), vision


FUSIONS: dict[str, type[Fusion]] = {"clipsum": ClipSumFusion}
