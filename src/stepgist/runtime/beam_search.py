"""One beam search, which follows the rules of transformers' but is fed a step at a time."""

from collections.abc import Sequence, Set
from typing import Any, NamedTuple


class SearchRules(NamedTuple):
    beams: int
    max_length: int
    no_repeat_ngram: int
    length_penalty: float
    early_stopping: bool

    def options(self) -> dict[str, Any]:
        """As transformers' `generate` takes them."""
        options: dict[str, Any] = {
            "num_beams": self.beams,
            "max_length": self.max_length,
            "no_repeat_ngram_size": self.no_repeat_ngram,
        }
        if self.beams > 1:
            options |= {
                "length_penalty": self.length_penalty,
                "early_stopping": self.early_stopping,
            }
        return options


class Beam(NamedTuple):
    """`slots` hold the keys and values of the tokens that the decoder has read so far.

    `scores` has each written token's log-probability, and `attention` an array for each, if the
    decoder gives one.
    """

    tokens: tuple[int, ...]
    score: float = 0
    slots: tuple[int, ...] = ()
    scores: tuple[float, ...] = ()
    attention: tuple[Any, ...] = ()


class Continuations(NamedTuple):
    """A beam's likeliest next tokens, with their log-probabilities."""

    beam: Beam
    tokens: Sequence[int]
    scores: Sequence[float]


class BeamSearch:
    """It never writes a `suppressed` token, and does not start with one of `suppressed_first`."""

    def __init__(
        self,
        prompt: Sequence[int],
        rules: SearchRules,
        end: int,
        suppressed: Set[int] = frozenset(),
        suppressed_first: Set[int] = frozenset(),
    ) -> None:
        self._rules, self._end, self._start = rules, end, len(prompt)
        self._suppressed, self._suppressed_first = suppressed, suppressed | suppressed_first
        self.live = [Beam(tuple(prompt))]
        self.finished: list[Beam] = []

    @property
    def results(self) -> list[list[int]]:
        """What follows the prompt in each finished sequence, from the best down."""
        return [list(beam.tokens[self._start :]) for beam in self.finished]

    def needed(self, beam: Beam) -> int:
        """How many next tokens leave enough to choose from, whichever of them are banned."""
        return 2 * self._rules.beams + len(self._banned(beam.tokens))

    def advance(self, continuations: Sequence[Continuations]) -> None:
        rules, length, self.live = self._rules, len(self.live[0].tokens) + 1, []
        divisor = (length - self._start) ** rules.length_penalty
        for rank, (score, token, beam) in enumerate(self._ranked(continuations)):
            scores = (*beam.scores, score - beam.score)
            longer = beam._replace(tokens=(*beam.tokens, token), score=score, scores=scores)
            if token != self._end and length < rules.max_length:
                self.live.append(longer)
            elif rank < rules.beams:
                self.finished.append(longer._replace(score=score / divisor))
            if len(self.live) == rules.beams or rank + 1 == 2 * rules.beams:
                break
        self.finished = sorted(self.finished, key=lambda beam: -beam.score)[: rules.beams]
        if self.live and len(self.finished) == rules.beams:
            can_improve = self.live[0].score / divisor > self.finished[-1].score
            if rules.early_stopping or not can_improve:
                self.live = []

    def _ranked(self, continuations: Sequence[Continuations]) -> list[tuple[float, int, Beam]]:
        """From the best down."""
        allowed = []
        for beam, tokens, scores in continuations:
            banned = self._banned(beam.tokens)
            pairs = zip(tokens, scores, strict=True)
            allowed += [(beam.score + s, token, beam) for token, s in pairs if token not in banned]
        return sorted(allowed, key=lambda candidate: -candidate[0])

    def _banned(self, tokens: tuple[int, ...]) -> Set[int]:
        """Suppressed tokens, and those that would complete an n-gram for the second time."""
        suppressed = self._suppressed_first if len(tokens) == self._start else self._suppressed
        if not (size := self._rules.no_repeat_ngram):
            return suppressed
        tail = tokens[len(tokens) - size + 1 :]
        ends = range(size - 1, len(tokens))
        return suppressed | {tokens[end] for end in ends if tokens[end - size + 1 : end] == tail}
