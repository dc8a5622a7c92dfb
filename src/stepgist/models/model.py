"""A network together with its settings and tokenizer: reads sources, writes text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch

from stepgist.hub import locate
from stepgist.models.batch import Stream
from stepgist.models.codec import STEP_SEPARATOR, Codec, Source, split_steps
from stepgist.models.decoding import search, whole_sentences
from stepgist.models.folder import ModelFolder
from stepgist.models.network import Network
from stepgist.progress import track
from stepgist.settings import Recipe, Target


@dataclass(frozen=True)
class Draft:
    """What a model wrote. A target that was not asked for, or not learned, is empty."""

    title: str = ""
    summary: str = ""
    steps: list[str] = field(default_factory=list)


class Model:
    def __init__(self, recipe: Recipe, device: str = "cpu") -> None:
        pretrained = locate(recipe.backbone.name, recipe.backbone.revision)
        self.recipe = recipe.with_changes(
            {"backbone.name": pretrained.name, "backbone.revision": pretrained.revision}
        )
        self.network = Network(recipe, pretrained).to(device).eval()
        self.codec = Codec(recipe, pretrained, self.network.backbone.config, device)

    @classmethod
    def load(cls, folder: ModelFolder, device: str = "cpu") -> "Model":
        """The trained model of `folder`, for inference."""
        weights = folder.read_weights()
        model = cls(folder.recipe, device)
        model.network.load_trained_weights(weights)
        model.network.backbone.merge_lora()
        return model

    @torch.inference_mode()
    def write(
        self, sources: Sequence[Source], targets: Sequence[Target] | None = None
    ) -> list[Draft]:
        """One draft for the first window of each source, in the same order."""
        self.network.eval()
        wanted = [t for t in self.recipe.text.targets if targets is None or t in targets]
        drafts: dict[int, Draft] = {}
        for rows in track(self._batches(sources), "Writing"):
            encoded = self.network.encode(self.codec.sources([sources[row] for row in rows]))
            texts = {target: self._write(encoded, target) for target in wanted}
            for place, row in enumerate(rows):
                text = {target: texts[target][place] for target in wanted}
                steps = split_steps(text.get("steps", ""))
                drafts[row] = Draft(text.get("title", ""), text.get("summary", ""), steps)
        return [drafts[row] for row in range(len(sources))]

    def _write(self, encoded: Stream, target: Target) -> list[str]:
        settings, limit = self.recipe.decoding, self.recipe.text.target_tokens
        prompt, texts = self.codec.prompt(target), []
        for tokens in search(self.network.backbone, encoded, prompt, target, limit, settings):
            text = self.codec.detokenize(tokens)
            if target == "steps" and self.codec.end_token not in tokens:
                text = text.rpartition(STEP_SEPARATOR)[0]
            elif target == "summary" and settings.max_sentences:
                text = whole_sentences(text, settings.max_sentences)
            texts.append(text)
        return texts

    @torch.inference_mode()
    def loss(self, sources: Sequence[Source], targets: Sequence[Mapping[Target, str]]) -> float:
        """Teacher-forced cross-entropy, averaged over all target tokens."""
        self.network.eval()
        total, count = 0.0, 0
        for rows in track(self._batches(sources), "Measuring the loss"):
            labels = self.codec.targets([targets[row] for row in rows])
            total += float(self.network(self.codec.sources([sources[row] for row in rows]), labels))
            count += labels.label_count()
        return total / count

    def _batches(self, sources: Sequence[Source]) -> list[list[int]]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row].text))
        size = self.recipe.decoding.batch_size
        return [rows[start : start + size] for start in range(0, len(rows), size)]
