"""Scores a model's summaries of examples."""

from collections.abc import Sequence
from typing import NamedTuple

from stepgist.datasets.examples import Example
from stepgist.metrics.rouge import rouge
from stepgist.models.model import Model


class Scored(NamedTuple):
    scores: dict[str, float]
    summaries: list[str]


def score_summaries(model: Model, examples: Sequence[Example]) -> Scored:
    drafts = model.write([example.source for example in examples], ["summary"])
    summaries = [draft.summary for draft in drafts]
    return Scored(rouge(summaries, [example.targets["summary"] for example in examples]), summaries)
