"""What any engine does with a model: from sources to finished text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from stepgist.notes.seq2seq.codec import STEP_SEPARATOR, Codec, Source, split_steps
from stepgist.notes.seq2seq.decoding import search_rules, whole_sentences
from stepgist.runtime.beam_search import SearchRules
from stepgist.runtime.progress import track
from stepgist.settings import Recipe, Target

# For each source and target, the tokens that follow the prompt in each candidate, the best first.
Sequences = list[dict[Target, list[list[int]]]]


@dataclass(frozen=True)
class Draft:
    """What a model wrote, with the best candidate first.

    A target that was not asked for, or not learned, is empty.
    """

    titles: Sequence[str]
    summaries: Sequence[str]
    steps: list[str]

    @property
    def title(self) -> str:
        return self.titles[0]

    @property
    def summary(self) -> str:
        return self.summaries[0]


class TextGenerator:
    recipe: Recipe
    codec: Codec

    @property
    def batch_size(self) -> int:
        return self.recipe.decoding.batch_size

    def search(self, sources: Sequence[Source], rules: Mapping[Target, SearchRules]) -> Sequences:
        raise NotImplementedError

    def write(
        self, sources: Sequence[Source], targets: Sequence[Target] | None = None
    ) -> list[Draft]:
        """One draft for the first window of each source, in the same order."""
        wanted = [t for t in self.recipe.text.targets if targets is None or t in targets]
        rules = {target: self._rules(target) for target in wanted}
        drafts: dict[int, Draft] = {}
        for rows in track(self.batches(sources), "Writing"):
            found = self.search([sources[row] for row in rows], rules)
            for row, candidates in zip(rows, found, strict=True):
                drafts[row] = self._draft(candidates, sources[row])
        return [drafts[row] for row in range(len(sources))]

    def batches(self, sources: Sequence[Source]) -> list[list[int]]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row].text))
        size = self.batch_size
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def _rules(self, target: Target) -> SearchRules:
        limit = max(self.recipe.text.target_tokens, len(self.codec.prompt(target)) + 1)
        return search_rules(target, limit, self.recipe.decoding)

    def _draft(self, found: Mapping[Target, list[list[int]]], source: Source) -> Draft:
        texts = {t: [self._text(tokens, source, t) for tokens in found[t]] for t in found}
        titles, summaries, steps = (texts.get(target, [""]) for target in get_args(Target))
        return Draft(titles, summaries, split_steps(steps[0]))

    def _text(self, tokens: list[int], source: Source, target: Target) -> str:
        tokenizer, most = self.codec.tokenizer, self.recipe.decoding.max_sentences
        text = tokenizer.decode(tokens, source.text)
        if target == "steps" and tokenizer.end not in tokens:
            return text.rpartition(STEP_SEPARATOR)[0]
        return whole_sentences(text, most) if target == "summary" and most else text
