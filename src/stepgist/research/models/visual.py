"""What each paper does to frame features before, or while, they are fused."""

import math
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor, nn

from stepgist.errors import UsageError
from stepgist.research.models.batch import Sources, Stream
from stepgist.settings import Recipe, TemporalSettings


class Visual(nn.Module):
    """The features V themselves. With a `tower`, the sources hold pixels and it encodes them."""

    feature_mean: Tensor
    feature_scale: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__()
        assert recipe.frames.width is not None, "the recipe is bound to its frame encoder first"
        self.width = recipe.frames.width
        self.tower: nn.Module | None = None
        self.register_buffer("feature_mean", torch.zeros(self.width))
        self.register_buffer("feature_scale", torch.ones(1))

    def forward(self, sources: Sources) -> Stream:
        features, mask = sources.features, sources.frame_mask
        if self.tower is not None:
            pixels, features = (
                features,
                self.feature_mean.new_zeros(*mask.shape, len(self.feature_mean)),
            )
            if mask.any():
                features[mask] = self.tower(pixels[mask]).float()
        return Stream((features - self.feature_mean) / self.feature_scale, mask)

    def beside(self, layer: int, vision: Stream) -> Stream:
        """The stream after the text encoder's `layer`, which counts from 1."""
        return vision

    def new_parameters(self) -> Iterator[nn.Parameter]:
        return (p for name, p in self.named_parameters() if not name.startswith("tower."))

    @torch.no_grad()
    def standardize_like(self, clips: Iterable[Tensor]) -> None:
        """Centre future input on `clips`. One scale for all columns keeps angles intact."""
        count, sums = 0, torch.zeros(2, len(self.feature_mean), dtype=torch.float64)
        for clip in clips:
            if self.tower is not None:
                clip = self.tower(clip.to(self.feature_mean.device)).cpu()
            count += len(clip)
            sums += torch.stack([clip.double(), clip.double().square()]).sum(dim=1)
        if count:
            mean, square = sums / count
            self.feature_mean.copy_(mean)
            variance = float((square - mean.square()).mean())
            self.feature_scale.fill_(math.sqrt(variance) if variance > 1e-12 else 1.0)


def learned_positions(count: int, width: int) -> nn.Parameter:
    # Small, as the entries of a unit-length feature are near 0.04.
    return nn.Parameter(0.02 * torch.randn(count, width))


def _layers(count: int, width: int, settings: TemporalSettings, activation: str) -> nn.ModuleList:
    if count and width % settings.heads:
        raise UsageError(f"temporal.heads must divide the visual stream's width, {width}.")
    sizes = (width, settings.heads, settings.feed_forward, settings.dropout)
    return nn.ModuleList(
        nn.TransformerEncoderLayer(*sizes, activation, batch_first=True) for _ in range(count)
    )


def _start_as_identity(layers: nn.ModuleList) -> None:
    """Random layers would scramble the features that a short run has to learn from."""
    for name, weight in layers.named_parameters():
        if name.endswith(("out_proj.weight", "linear2.weight")):
            nn.init.zeros_(weight)


def _through(layers: Iterable[nn.Module], vision: Stream) -> Stream:
    states, padding = vision.states, ~vision.attendable()
    for layer in layers:
        states = layer(states, src_key_padding_mask=padding)
    return vision._replace(states=states)


class ClipSumVisual(Visual):
    """U = Lin(Temporal(V + P))"""

    def __init__(self, recipe: Recipe, text_width: int) -> None:
        super().__init__(recipe)
        self.positions = learned_positions(recipe.frames.count, self.width)
        self.temporal = _layers(recipe.temporal.layers, self.width, recipe.temporal, "relu")
        self.projection = nn.Linear(self.width, text_width)
        self.width = text_width
        if recipe.fusion.init == "identity":
            _start_as_identity(self.temporal)
            nn.init.orthogonal_(self.projection.weight)

    def forward(self, sources: Sources) -> Stream:
        features, mask = super().forward(sources)
        placed = features + nn.functional.embedding(sources.frame_positions, self.positions)
        return Stream(self.projection(_through(self.temporal, Stream(placed, mask)).states), mask)


class VgVisual(Visual):
    """V = Enc(Drop(sqrt(d) V + sinusoids)), or V as it is when there are no layers."""

    def __init__(self, recipe: Recipe, text_width: int) -> None:
        super().__init__(recipe)
        self.temporal = _layers(recipe.temporal.layers, self.width, recipe.temporal, "relu")
        self.dropout = nn.Dropout(recipe.temporal.dropout)
        self._beside_adapters = recipe.lora.rank > 0
        if recipe.fusion.init == "identity":
            _start_as_identity(self.temporal)

    def forward(self, sources: Sources) -> Stream:
        vision = super().forward(sources)
        if not self.temporal:
            return vision
        columns = torch.arange(self.width, device=vision.mask.device)
        angles = sources.frame_positions[..., None] / 10_000 ** (columns // 2 * 2 / self.width)
        sinusoids = torch.where(columns % 2 == 0, angles.sin(), angles.cos())
        placed = self.dropout(math.sqrt(self.width) * vision.states + sinusoids)
        return _through(self.temporal, vision._replace(states=placed))

    def new_parameters(self) -> Iterator[nn.Parameter]:
        """The visual Transformer has the backbone's rate, but would collapse at the adapters'."""
        return super().new_parameters() if self._beside_adapters else iter(())


class SwvrVisual(Visual):
    """Z = Lin(V) + P, then a layer beside each text layer. Without layers it is Lin(V) alone."""

    def __init__(self, recipe: Recipe, text_width: int) -> None:
        super().__init__(recipe)
        self.projection = nn.Linear(self.width, text_width)
        self.width = text_width
        # Nothing reads the layers above the last fusion or distillation.
        count = min(recipe.temporal.layers, max(recipe.fusion.layers + recipe.distillation.layers))
        self.temporal = _layers(count, text_width, recipe.temporal, "gelu")
        self.positions = learned_positions(recipe.frames.count, text_width) if count else None

    def forward(self, sources: Sources) -> Stream:
        features, mask = super().forward(sources)
        states = self.projection(features)
        if self.positions is not None:
            states = states + nn.functional.embedding(sources.frame_positions, self.positions)
        return Stream(states, mask)

    def beside(self, layer: int, vision: Stream) -> Stream:
        return _through(list(self.temporal)[layer - 1 : layer], vision)


VISUALS = {"clipsum": ClipSumVisual, "vg": VgVisual, "swvr": SwvrVisual}
