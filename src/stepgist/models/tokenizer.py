"""What a network needs of a tokenizer, and a pretrained model's own."""

from collections.abc import Sequence
from typing import Any, Protocol

from transformers import AutoConfig, AutoTokenizer

from stepgist.hub import Snapshot


class Tokenizer(Protocol):
    """`source` is the record's transcript, from which a pointer network copies unknown words."""

    pad: int
    end: int
    # The control tokens around a source, and before a target.
    before: list[int]
    after: list[int]
    decoder_start: list[int]

    def encode(self, text: str, source: str = "") -> list[int]: ...

    def decode(self, tokens: Sequence[int], source: str = "") -> str: ...

    def excerpt(self, text: str, tokens: slice) -> str: ...


class SubwordTokenizer:
    def __init__(self, pretrained: Snapshot, special_tokens: bool) -> None:
        # A transcript that spells "</s>" is text, not a control token.
        self._stock: Any = AutoTokenizer.from_pretrained(
            pretrained.folder, trust_remote_code=False, split_special_tokens=True
        )
        config = AutoConfig.from_pretrained(pretrained.folder, trust_remote_code=False)
        self.pad: int = config.pad_token_id
        self.end: int = config.eos_token_id
        first: list[int] = [config.bos_token_id] if config.model_type == "bart" else []
        self.before, self.after = (first, [self.end]) if special_tokens else ([], [])
        self.decoder_start: list[int] = (
            [config.decoder_start_token_id, *first] if special_tokens else first or [self.pad]
        )

    def encode(self, text: str, source: str = "") -> list[int]:
        tokens: list[int] = self._stock.encode(text, add_special_tokens=False, verbose=False)
        return tokens

    def decode(self, tokens: Sequence[int], source: str = "") -> str:
        text: str = self._stock.decode(
            tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return " ".join(text.split())

    def excerpt(self, text: str, tokens: slice) -> str:
        return self.decode(self.encode(text)[tokens])
