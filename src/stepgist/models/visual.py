"""ClipSum's visual stream: U = Lin(Temporal(V + P))."""

import torch
from torch import Tensor, nn

from stepgist.errors import UsageError
from stepgist.models.batch import Sources, Stream
from stepgist.settings import Recipe


class VisualStream(nn.Module):
    feature_mean: Tensor
    feature_scale: Tensor

    def __init__(self, recipe: Recipe, text_width: int) -> None:
        super().__init__()
        width, temporal = recipe.frames.width, recipe.temporal
        assert width is not None, "the recipe is bound to its frame encoder first"
        if temporal.layers and width % temporal.heads:
            raise UsageError(f"temporal.heads must divide the features' width, {width}.")
        self.register_buffer("feature_mean", torch.zeros(width))
        self.register_buffer("feature_scale", torch.ones(1))
        self.positions = nn.Parameter(0.02 * torch.randn(recipe.frames.count, width))
        layers = [
            nn.TransformerEncoderLayer(
                width, temporal.heads, temporal.feed_forward, temporal.dropout, batch_first=True
            )
            for _ in range(temporal.layers)
        ]
        self.temporal = nn.ModuleList(layers)
        self.projection = nn.Linear(width, text_width)
        if recipe.fusion.init == "identity":
            # Random layers would scramble the features that a short run has to learn from.
            for layer in layers:
                nn.init.zeros_(layer.self_attn.out_proj.weight)
                nn.init.zeros_(layer.linear2.weight)
            nn.init.orthogonal_(self.projection.weight)

    def standardize_like(self, features: Tensor) -> None:
        """Centre future input on `features`. One scale for all columns keeps angles intact."""
        self.feature_mean.copy_(features.mean(dim=0))
        spread = (features - self.feature_mean).square().mean().sqrt()
        self.feature_scale.fill_(float(spread) or 1.0)

    def forward(self, sources: Sources) -> Stream:
        states = (sources.features - self.feature_mean) / self.feature_scale
        states = states + nn.functional.embedding(sources.frame_positions, self.positions)
        padding = ~Stream(states, sources.frame_mask).attendable()
        for layer in self.temporal:
            states = layer(states, src_key_padding_mask=padding)
        return Stream(self.projection(states), sources.frame_mask)
