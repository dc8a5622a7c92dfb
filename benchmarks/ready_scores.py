"""Measures the figures in the ready model's card.

    python benchmarks/ready_scores.py DATA [CHECK...] [--model DIR] [--predictions DIR]

DATA holds howto/, youcook2/ and videos/. The checks `product` and `reading` run the model as
`summarize` does, and the others run the bare network in float32, which takes about 40 minutes on
two cores. `reading` prints outputs to check against their transcripts.
"""

import argparse
import json
from dataclasses import asdict, replace
from functools import cached_property
from itertools import cycle
from pathlib import Path

import numpy as np

from stepgist.datasets.examples import choose_frames
from stepgist.datasets.loading import load_examples
from stepgist.datasets.manifest import read_manifests
from stepgist.evaluation.files import save_predictions
from stepgist.media.container import probe
from stepgist.metrics.rouge import rouge
from stepgist.models.codec import Source
from stepgist.models.folder import open_folder
from stepgist.models.model import Model
from stepgist.models.quick.model import QuickModel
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
        self.data, self.predictions, self.folder = data, predictions, open_folder(model)
        self.perceiver = Perceiver(self.folder.recipe.frames)

    @cached_property
    def model(self):
        changes = {"decoding.batch_size": 16, "decoding.faithful": False}
        recipe = self.folder.recipe.with_changes(changes)
        return Model.load(replace(self.folder, recipe=recipe), halve=False)

    def examples(self, manifest, only_with_frames=False):
        records = read_manifests([self.data / manifest])
        records = [record for record in records if record.frames or not only_with_frames]
        return load_examples(records, self.folder.recipe, self.perceiver)

    def score(self, name, examples, model=None):
        """Prints the means, and returns each record's ROUGE-1."""
        drafts = (model or self.model).write([e.source for e in examples], ["summary"])
        summaries = [draft.summary for draft in drafts]
        scores = rouge(summaries, [e.targets["summary"] for e in examples])
        print(name, len(examples), {key: round(value, 2) for key, value in scores.items()})
        pairs = list(zip(examples, summaries, strict=True))
        if self.predictions:
            save_predictions(self.predictions / f"{name}.jsonl", {e.id: s for e, s in pairs})
        return [rouge([summary], [e.targets["summary"]])["rouge1"] for e, summary in pairs]

    def product(self):
        model = QuickModel(self.folder)
        self.score("howto-test", self.examples("howto/test.jsonl"), model)
        self.score("youcook2-test", self.examples("youcook2/test.jsonl", True), model)

    def reading(self):
        """100 test records, spread evenly over the file, and the lessons with warnings."""
        tested = read_manifests([self.data / "howto/test.jsonl"])
        records = [tested[row * len(tested) // 100] for row in range(100)]
        records += read_manifests([Path(__file__).with_name("warnings.jsonl")])
        drafts = QuickModel(self.folder).write([Source(record.transcript) for record in records])
        for record, draft in zip(records, drafts, strict=True):
            print(json.dumps({"id": record.id, **asdict(draft)}))

    def howto(self):
        self.score("howto-test-bare", self.examples("howto/test.jsonl"))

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
    parser.add_argument(
        "checks", nargs="*", default=["product", "loss", "foreign", "howto", "youcook2"]
    )
    parser.add_argument("--model", default="ready")
    parser.add_argument("--predictions", type=Path)
    arguments = parser.parse_args()
    checks = Checks(arguments.data, arguments.model, arguments.predictions)
    for name in arguments.checks:
        getattr(checks, name)()


if __name__ == "__main__":
    main()
