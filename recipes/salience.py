"""Prints `WEIGHTS` for notes/pointer/salience.py: `python recipes/salience.py DATA`.

It fits them to the ready model's tags of DATA's notes, so run it after that model has changed.
"""

import argparse
import random
from pathlib import Path

import numpy as np

from stepgist import Transcript
from stepgist.notes.model_folder import open_folder
from stepgist.notes.pointer.clauses import lines_of
from stepgist.notes.pointer.loading import onnx_tagger
from stepgist.notes.pointer.salience import WORTH, line_features
from stepgist.runtime.text_files import json_rows
from stepgist.transcripts.lines import words_of

# Model-labelled. A row's `lines` are [first word, end, rating].
RATINGS = Path(__file__).with_name("ratings.jsonl.gz")
# Their 9,000 lines are plenty for so few weights.
RECORDS = 500


def rated_lines(data: Path, tagger):
    ratings = {row["id"]: row["lines"] for _, row in json_rows(RATINGS)}
    records = [record for _, record in json_rows(data / "notes/train.jsonl")]
    for record in random.Random(0).sample(records, RECORDS):
        words = words_of(Transcript(text=record["transcript"]))
        worth = np.zeros(len(words))
        for first, end, rating in ratings[record["id"]]:
            worth[first:end] = WORTH[rating]
        tags = tagger([word.text for word in words])
        lines = lines_of(words, tags)
        for line, features in zip(lines, line_features(words, tags, lines), strict=True):
            if features:
                yield features, worth[line.words].mean()


def logistic_regression(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """By Newton's method."""
    weights = np.zeros(inputs.shape[1])
    for _ in range(20):
        chances = 1 / (1 + np.exp(-inputs @ weights))
        hessian = (inputs.T * chances * (1 - chances)) @ inputs
        weights += np.linalg.solve(hessian, inputs.T @ (targets - chances))
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    rated = list(rated_lines(parser.parse_args().data, onnx_tagger(open_folder("ready"))))
    inputs = np.array([list(features.values()) for features, _ in rated], float)
    weights = logistic_regression(inputs, np.array([worth for _, worth in rated]))
    print(dict(zip(rated[0][0], weights.round(2).tolist(), strict=True)))


if __name__ == "__main__":
    main()
