"""What a Whisper checkpoint says of itself, for both engines."""

import re
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING

from tokenizers import Tokenizer

from stepgist.errors import ModelError
from stepgist.runtime.hub import Snapshot

if TYPE_CHECKING:
    from stepgist.runtime.weights import Weights

_LANGUAGE_TOKEN = re.compile(r"<\|[a-z]{2,3}\|>")
# English-only models have one token fewer.
_SMALLEST_MULTILINGUAL_VOCABULARY = 51_865


class Checkpoint:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self.config = snapshot, snapshot.config()
        if self.config.get("model_type") != "whisper":
            raise ModelError(
                f"{snapshot.name}: is no Whisper model. Name one like openai/whisper-small."
            )
        self.generation = snapshot.config("generation_config.json", required=False) or self.config
        self.suppressed_first: list[int] = self.generation.get("begin_suppress_tokens") or []
        self.is_multilingual: bool = self.config["vocab_size"] >= _SMALLEST_MULTILINGUAL_VOCABULARY

    @cached_property
    def tokenizer(self) -> Tokenizer:
        if not (path := self._snapshot.folder / "tokenizer.json").exists():
            raise ModelError(
                f"{self._snapshot.name}: has no tokenizer.json. "
                "Copy that of the Whisper model that it was trained from into its folder."
            )
        return Tokenizer.from_file(str(path))

    @cached_property
    def languages(self) -> dict[int, str]:
        """Tokens such as <|en|>, by their numbers."""
        added = sorted(self.tokenizer.get_added_tokens_decoder().items())
        return {n: token.content for n, token in added if _LANGUAGE_TOKEN.match(token.content)}

    @property
    def alignment_heads(self) -> list[tuple[int, int]]:
        """The layers and heads whose attention follows the speech."""
        layers, heads = self.config["decoder_layers"], self.config["decoder_attention_heads"]
        listed = self.generation.get("alignment_heads")
        # A distilled model may list its teacher's heads, which it lacks.
        if listed and all(layer < layers and head < heads for layer, head in listed):
            return [(layer, head) for layer, head in listed]
        # Whisper's default: every head of the decoder's second half.
        return list(product(range(layers // 2, layers), range(heads)))


def token_table(weights: "Weights") -> str:
    """A checkpoint keeps its tied embeddings under either name."""
    return "decoder.embed_tokens" if weights.has_module("decoder.embed_tokens") else "proj_out"
