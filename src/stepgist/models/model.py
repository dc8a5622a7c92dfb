"""A network together with its settings and tokenizer: reads sources, writes text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import torch
from torch import nn

from stepgist.devices import has_bfloat16
from stepgist.hub import locate
from stepgist.models.codec import STEP_SEPARATOR, Codec, Source, split_steps
from stepgist.models.decoding import Search, search_options, whole_sentences
from stepgist.models.folder import ModelFolder
from stepgist.models.network import Network
from stepgist.models.pretrained.network import FusedNetwork
from stepgist.models.scratch.networks import build_scratch_network
from stepgist.models.scratch.words import WordTokenizer
from stepgist.models.tokenizer import SubwordTokenizer, Tokenizer
from stepgist.progress import track
from stepgist.settings import Recipe, Target


@dataclass(frozen=True)
class Draft:
    """What a model wrote. A target that was not asked for, or not learned, is empty."""

    title: str = ""
    summary: str = ""
    steps: list[str] = field(default_factory=list)


class Model:
    """`words` is a scratch network's vocabulary, and `tower` a frame encoder to fine-tune."""

    def __init__(
        self,
        recipe: Recipe,
        device: str = "cpu",
        *,
        words: Sequence[str] = (),
        tower: nn.Module | None = None,
    ) -> None:
        network: Network
        tokenizer: Tokenizer
        if recipe.scratch.network:
            tokenizer = WordTokenizer(words, recipe)
            network = build_scratch_network(recipe, tokenizer.size)
        else:
            found = locate(recipe.backbone.name, recipe.backbone.revision)
            recipe = recipe.with_changes(
                {"backbone.name": found.name, "backbone.revision": found.revision}
            )
            network = FusedNetwork(recipe, found)
            tokenizer = SubwordTokenizer(found, recipe.text.special_tokens)
        if network.visual is not None:
            network.visual.tower = tower
        self.recipe, self.words = recipe, words
        self.network = network.to(device).eval()
        self.codec = Codec(recipe, tokenizer, device)
        self._device, self._halved = device, False

    def use_bfloat16(self) -> None:
        """Compute in bfloat16 from now on. Trained weights stay in float32."""
        self.network.halve_frozen_weights()
        self._halved = True

    def precision(self) -> torch.autocast:
        """The context in which to call the network."""
        return torch.autocast(torch.device(self._device).type, torch.bfloat16, self._halved)

    @classmethod
    def load(
        cls, folder: ModelFolder, device: str = "cpu", tower: nn.Module | None = None
    ) -> "Model":
        """The trained model of `folder`, for inference."""
        weights = folder.read_weights()
        model = cls(folder.recipe, device, words=folder.read_words(), tower=tower)
        model.network.load_trained_weights(weights)
        model.network.finish_training()
        model.network.requires_grad_(False)
        if has_bfloat16(device) and (device != "cpu" or model.recipe.train.precision != "float32"):
            model.use_bfloat16()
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
            batch = [sources[row] for row in rows]
            with self.precision():
                search = self.network.searcher(self.codec.sources(batch))
                texts = {target: self._write(search, batch, target) for target in wanted}
            for place, row in enumerate(rows):
                text = {target: texts[target][place] for target in wanted}
                steps = split_steps(text.get("steps", ""))
                drafts[row] = Draft(text.get("title", ""), text.get("summary", ""), steps)
        return [drafts[row] for row in range(len(sources))]

    def _write(self, search: Search, batch: Sequence[Source], target: Target) -> list[str]:
        settings, tokenizer = self.recipe.decoding, self.codec.tokenizer
        prompt, texts = self.codec.prompt(target), []
        limit = max(self.recipe.text.target_tokens, len(prompt) + 1)
        sequences = search(prompt, search_options(target, limit, settings))
        for source, tokens in zip(batch, sequences[:, len(prompt) :].tolist(), strict=True):
            text = tokenizer.decode(tokens, source.text)
            if target == "steps" and tokenizer.end not in tokens:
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
            batch = [sources[row] for row in rows]
            labels = self.codec.targets(batch, [targets[row] for row in rows])
            with self.precision():
                total += float(self.network(self.codec.sources(batch), labels).cross_entropy)
            count += labels.label_count()
        return total / count

    def _batches(self, sources: Sequence[Source]) -> list[list[int]]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row].text))
        size = self.recipe.decoding.batch_size
        return [rows[start : start + size] for start in range(0, len(rows), size)]
