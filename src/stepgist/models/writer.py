"""What any engine does with a model: from sources to finished text."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import get_args

from stepgist.models.codec import STEP_SEPARATOR, Codec, Source, split_steps
from stepgist.models.decoding import SearchRules, Toll, whole_sentences
from stepgist.models.faithful.choosing import steps_of, summary_of, title_of
from stepgist.models.faithful.evidence import Evidence
from stepgist.models.faithful.grounding import Grounding
from stepgist.progress import track
from stepgist.settings import Recipe, Target

# For each source and target, the tokens that follow the prompt in each candidate, the best first.
Sequences = list[dict[Target, list[list[int]]]]


@dataclass(frozen=True)
class Draft:
    """What a model wrote. A target that was not asked for, or not learned, is empty."""

    title: str = ""
    summary: str = ""
    steps: list[str] = field(default_factory=list)


class Writer:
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
            for row, own in zip(rows, found, strict=True):
                drafts[row] = self._draft(own, sources[row])
        return [drafts[row] for row in range(len(sources))]

    def batches(self, sources: Sequence[Source]) -> list[list[int]]:
        rows = sorted(range(len(sources)), key=lambda row: len(sources[row].text))
        size = self.batch_size
        return [rows[start : start + size] for start in range(0, len(rows), size)]

    def toll(self, source: Source, rules: SearchRules) -> Toll:
        """Charges a token for how much further it takes the text from the source."""
        grounding, tokenizer = Grounding(*self._given(source)), self.codec.tokenizer

        @cache
        def cost(tokens: tuple[int, ...]) -> float:
            text = tokenizer.decode(tokens, source.text)
            return grounding.cost(text, is_whole=tokenizer.end in tokens) if source.text else 0

        return lambda written, token: (
            rules.grounding * max(cost((*written, token)) - cost(written), 0)
        )

    def _given(self, source: Source) -> tuple[str, tuple[str, ...]]:
        """The speech that the model reads, and the words from the picture."""
        cues = self.codec.cues(source)
        return self.codec.excerpt(source.text, self.codec.window), cues.seen + cues.read

    def _rules(self, target: Target) -> SearchRules:
        limit = max(self.recipe.text.target_tokens, len(self.codec.prompt(target)) + 1)
        rules = SearchRules.of(target, limit, self.recipe.decoding)
        return rules if self.recipe.text.english else rules._replace(grounding=0)

    def _draft(self, found: Mapping[Target, list[list[int]]], source: Source) -> Draft:
        texts = {t: [self._text(tokens, source, t) for tokens in found[t]] for t in found}
        titles, summaries, steps = (texts.get(target, [""]) for target in get_args(Target))
        if not (self.recipe.decoding.faithful and self.recipe.text.english and source.text):
            return Draft(titles[0], summaries[0], split_steps(steps[0]))
        evidence = Evidence(*self._given(source))
        summary = summary_of(summaries, evidence)
        return Draft(
            title_of(titles, summary, evidence) if "title" in texts else "",
            summary,
            steps_of(steps, evidence) if "steps" in texts else [],
        )

    def _text(self, tokens: list[int], source: Source, target: Target) -> str:
        tokenizer, most = self.codec.tokenizer, self.recipe.decoding.max_sentences
        text = tokenizer.decode(tokens, source.text)
        if target == "steps" and tokenizer.end not in tokens:
            return text.rpartition(STEP_SEPARATOR)[0]
        return whole_sentences(text, most) if target == "summary" and most else text
