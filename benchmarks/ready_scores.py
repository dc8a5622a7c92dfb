"""Measures the figures in the ready model's card.

    python benchmarks/ready_scores.py DATA [CHECK...] [--model DIR] [--predictions DIR]

DATA holds howto/, youcook2/ and videos/. All checks together take about 40 minutes on two cores.
"""

import argparse
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import numpy as np

from stepgist.datasets.examples import choose_frames
from stepgist.datasets.loading import load_examples
from stepgist.datasets.manifest import read_manifests
from stepgist.evaluation.files import save_predictions
from stepgist.media.container import probe
from stepgist.metrics.rouge import rouge
from stepgist.models.folder import open_folder
from stepgist.models.model import Model
from stepgist.perception.perceiver import Perceiver

FRAME_CHOICES = ("true", "swapped", "none")
# Animation, live action and two screen recordings: none is like the training frames.
FOREIGN_VIDEOS = (
    "cpr_hands_only.mp4",
    "firstaid_burns.mp4",
    "screencast_create_customer_tts.mp4",
    "linux_basic_commands.webm",
)


def difference(first, second):
    """The mean of paired differences, with a 95% bootstrap interval."""
    gaps = np.subtract(first, second)
    means = np.random.default_rng(0).choice(gaps, (10_000, len(gaps))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{gaps.mean():+.3f} ({low:+.3f} to {high:+.3f})"


class Checks:
    def __init__(self, data, model, predictions):
        folder = open_folder(model)
        recipe = folder.recipe.with_changes({"decoding.batch_size": 16})
        self.data, self.predictions = data, predictions
        self.model = Model.load(replace(folder, recipe=recipe))
        self.perceiver = Perceiver(recipe.frames)

    def examples(self, manifest, only_with_frames=False):
        records = read_manifests([self.data / manifest])
        records = [record for record in records if record.frames or not only_with_frames]
        return load_examples(records, self.model.recipe, self.perceiver)

    def score(self, name, examples):
        """Prints the means, and returns each record's ROUGE-1."""
        summaries = [d.summary for d in self.model.write([e.source for e in examples], ["summary"])]
        scores = rouge(summaries, [e.targets["summary"] for e in examples])
        print(name, len(examples), {key: round(value, 2) for key, value in scores.items()})
        pairs = list(zip(examples, summaries, strict=True))
        if self.predictions:
            save_predictions(self.predictions / f"{name}.jsonl", {e.id: s for e, s in pairs})
        return [rouge([summary], [e.targets["summary"]])["rouge1"] for e, summary in pairs]

    def howto(self):
        self.score("howto-test", self.examples("howto/test.jsonl"))

    def loss(self):
        examples, losses = self.examples("youcook2/validation.jsonl", only_with_frames=True), {}
        for choice in FRAME_CHOICES:
            losses[choice] = [
                self.model.loss([e.source], [{t: e.targets[t] for t in ("title", "summary")}])
                for e in choose_frames(examples, choice)
            ]
            print(f"youcook2-validation-{choice} loss {np.mean(losses[choice]):.4f}")
        for other in FRAME_CHOICES[1:]:
            print(f"loss, true minus {other}:", difference(losses["true"], losses[other]))

    def foreign(self):
        examples = self.examples("howto/validation.jsonl")
        clips = cycle([self.perceiver.see(probe(self.data / "videos" / v)) for v in FOREIGN_VIDEOS])
        lent = self.score(
            "howto-validation-foreign", [e.with_frames(next(clips)) for e in examples]
        )
        alone = self.score("howto-validation-none", examples)
        print("ROUGE-1, foreign minus none:", difference(lent, alone))

    def youcook2(self):
        examples = self.examples("youcook2/test.jsonl", only_with_frames=True)
        scores = {
            choice: self.score(f"youcook2-test-{choice}", choose_frames(examples, choice))
            for choice in FRAME_CHOICES
        }
        for other in FRAME_CHOICES[1:]:
            print(f"ROUGE-1, true minus {other}:", difference(scores["true"], scores[other]))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=["loss", "foreign", "howto", "youcook2"])
    parser.add_argument("--model", default="ready")
    parser.add_argument("--predictions", type=Path)
    arguments = parser.parse_args()
    checks = Checks(arguments.data, arguments.model, arguments.predictions)
    for name in arguments.checks:
        getattr(checks, name)()


if __name__ == "__main__":
    main()
