"""ROUGE F1 as the ClipSum paper reports it: default tokenizer, no stemming, mean over pairs."""

from collections.abc import Sequence
from statistics import fmean

from rouge_score.rouge_scorer import RougeScorer
from rouge_score.tokenizers import DefaultTokenizer

_NAMES = ["rouge1", "rouge2", "rougeL"]


def rouge(hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, float]:
    """Scores from 0 to 100. An empty hypothesis scores 0."""
    # Naming the tokenizer keeps the scorer from setting up logging for the whole process.
    scorer = RougeScorer(_NAMES, tokenizer=DefaultTokenizer(use_stemmer=False))
    pairs = [scorer.score(r, h) for h, r in zip(hypotheses, references, strict=True)]
    return {name: 100 * fmean(pair[name].fmeasure for pair in pairs) for name in _NAMES}
