"""A pretrained encoder-decoder with frames fused into chosen encoder layers."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from stepgist.errors import ModelError, UsageError
from stepgist.hub import Snapshot
from stepgist.models.backbone import Bart
from stepgist.models.batch import IGNORED_LABEL, Sources, Stream, Targets
from stepgist.models.fusion import FUSIONS, Site
from stepgist.models.visual import VisualStream
from stepgist.settings import Recipe


class Network(nn.Module):
    def __init__(self, recipe: Recipe, pretrained: Snapshot) -> None:
        super().__init__()
        self.backbone = Bart(pretrained, recipe.backbone.dropout)
        _check_fit(recipe, self.backbone)
        if recipe.lora.rank:
            self.backbone.add_lora(
                recipe.lora, min(recipe.fusion.layers, default=self.backbone.depth)
            )
        self.visual = VisualStream(recipe, self.backbone.width) if recipe.has_vision else None
        fusion = FUSIONS[recipe.fusion.kind]
        self.fusions = nn.ModuleDict(
            {
                str(layer): fusion(self.backbone.width, recipe.fusion)
                for layer in recipe.fusion.layers
            }
        )

    def encode(self, sources: Sources) -> Stream:
        text = Stream(self.backbone.embed(sources.tokens), sources.token_mask)
        vision = None if self.visual is None else self.visual(sources)
        for layer in range(1, self.backbone.depth + 1):
            text = self.backbone.attend(layer, text)
            text, vision = self._fuse(layer, "after-attention", text, vision)
            text = self.backbone.feed_forward(layer, text)
            text, vision = self._fuse(layer, "after-layer", text, vision)
        return text

    def _fuse(
        self, layer: int, site: Site, text: Stream, vision: Stream | None
    ) -> tuple[Stream, Stream | None]:
        if str(layer) in self.fusions and self.fusions[str(layer)].site == site:
            text, vision = self.fusions[str(layer)](text, vision)
        return text, vision

    def forward(self, sources: Sources, targets: Targets) -> Tensor:
        """Cross-entropy summed over tokens, so that callers can average over several batches."""
        states = self.backbone.decode(self.encode(sources), targets)
        labelled = targets.labels != IGNORED_LABEL
        logits = self.backbone.logits(states[labelled])
        return cross_entropy(logits, targets.labels[labelled], reduction="sum")

    def trained_weights(self) -> dict[str, Tensor]:
        """All that the pretrained backbone does not supply. The tensors are not copies."""
        weights = {name: p.detach() for name, p in self.named_parameters() if p.requires_grad}
        if self.visual is not None:
            weights |= dict(self.visual.named_buffers(prefix="visual"))
        return weights

    def load_trained_weights(self, weights: Mapping[str, Tensor]) -> None:
        own = self.trained_weights()
        for name in sorted(own.keys() | weights.keys()):
            if name not in own or name not in weights or own[name].shape != weights[name].shape:
                raise ModelError(
                    f"The weights do not fit the settings, first at {name}. "
                    "Keep the architecture that they were trained with."
                )
        for name, tensor in own.items():
            tensor.copy_(weights[name])


def _check_fit(recipe: Recipe, backbone: Bart) -> None:
    name, text = recipe.backbone.name, recipe.text
    if recipe.fusion.kind not in FUSIONS:
        raise UsageError(f"fusion.kind must be one of: {', '.join(FUSIONS)}.")
    if max(recipe.fusion.layers, default=0) > backbone.depth:
        raise UsageError(f"fusion.layers must lie within 1 to {backbone.depth} for {name}.")
    if max(text.source_tokens, len(text.targets) * text.target_tokens) > backbone.max_tokens:
        raise UsageError(
            f"{name} takes {backbone.max_tokens} tokens a side. "
            "Lower text.source_tokens or text.target_tokens."
        )
