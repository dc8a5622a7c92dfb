"""A network together with its settings and tokenizer: reads sources, writes text."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn
from transformers import AutoTokenizer

from stepgist.notes.cues import ZeroShotLabels
from stepgist.notes.model_folder import ModelFolder
from stepgist.notes.seq2seq.codec import Source
from stepgist.notes.seq2seq.generator import Sequences, TextGenerator
from stepgist.notes.seq2seq.tokenizer import SubwordTokenizer, Tokenizer
from stepgist.research.models.network import Network
from stepgist.research.models.pretrained.network import FusedNetwork
from stepgist.research.models.scratch.networks import build_scratch_network
from stepgist.research.models.scratch.words import WordTokenizer
from stepgist.research.models.tensors import TensorCodec
from stepgist.runtime.beam_search import SearchRules
from stepgist.runtime.devices import has_bfloat16
from stepgist.runtime.hub import locate
from stepgist.runtime.progress import track
from stepgist.settings import Recipe, Target


class Model(TextGenerator):
    """A network with its pretrained and first weights. `load` gives a trained one.

    Args:
        recipe: The settings.
        device: Where it runs.
        words: The vocabulary of a network that is trained from scratch.
        tower: A frame encoder to fine-tune.
        zero_shot: The labels of a model with cues.
    """

    codec: TensorCodec

    def __init__(
        self,
        recipe: Recipe,
        device: str = "cpu",
        *,
        words: Sequence[str] = (),
        tower: nn.Module | None = None,
        zero_shot: ZeroShotLabels | None = None,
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
            whole = AutoTokenizer.from_pretrained(found.folder, trust_remote_code=False)
            stock, config = whole.backend_tokenizer, network.backbone.config.to_dict()
            tokenizer = SubwordTokenizer(stock, config, recipe.text.special_tokens)
        if network.visual is not None:
            network.visual.tower = tower
        self.recipe, self.words = recipe, words
        self.network = network.to(device).eval()
        self.codec = TensorCodec(recipe, tokenizer, device, zero_shot)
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
        cls,
        folder: ModelFolder,
        device: str = "cpu",
        tower: nn.Module | None = None,
        *,
        halve: bool = True,
    ) -> "Model":
        """The trained model of `folder`, for inference.

        Args:
            folder: The model folder.
            device: Where it runs.
            tower: The frame encoder's network, for a model that fine-tuned it.
            halve: Compute in bfloat16 if `train.precision` allows it and the device has it.
        """
        weights, zero_shot = folder.read_weights(), folder.read_zero_shot()
        model = cls(
            folder.recipe, device, words=folder.read_words(), tower=tower, zero_shot=zero_shot
        )
        model.network.load_trained_weights(weights)
        model.network.finish_training()
        model.network.requires_grad_(False)
        if halve and model.recipe.train.precision != "float32" and has_bfloat16(device):
            model.use_bfloat16()
        return model

    @torch.inference_mode()
    def search(self, sources: Sequence[Source], rules: Mapping[Target, SearchRules]) -> Sequences:
        self.network.eval()
        found: Sequences = [{} for _ in sources]
        with self.precision():
            search = self.network.searcher(self.codec.sources(sources))
            for target in rules:
                prompt = self.codec.prompt(target)
                count = rules[target].beams
                options = rules[target].options() | {"num_return_sequences": count}
                sequences = search(prompt, options)[:, len(prompt) :].tolist()
                for row, candidates in enumerate(found):
                    candidates[target] = sequences[row * count : (row + 1) * count]
        return found

    @torch.inference_mode()
    def loss(self, sources: Sequence[Source], targets: Sequence[Mapping[Target, str]]) -> float:
        """Teacher-forced cross-entropy, averaged over all target tokens."""
        self.network.eval()
        total, count = 0.0, 0
        for rows in track(self.batches(sources), "Measuring the loss"):
            batch = [sources[row] for row in rows]
            labels = self.codec.targets(batch, [targets[row] for row in rows])
            with self.precision():
                total += float(self.network(self.codec.sources(batch), labels).cross_entropy)
            count += labels.label_count()
        return total / count
