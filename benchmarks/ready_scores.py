"""Measures the figures in the ready model's card, running it as `summarize` does.

    python benchmarks/ready_scores.py DATA [CHECK...] [--model DIR] [--twin DIR] [--predictions DIR]

DATA holds howto/, youcook2/ and videos/, and the twin comes from recipes/ready.sh. The check
`reading` prints outputs to compare with their transcripts.
"""

import argparse
import json
from dataclasses import asdict
from itertools import cycle
from pathlib import Path

import numpy as np

from stepgist.datasets.examples import choose_frames
from stepgist.datasets.loading import frames_of, load_examples
from stepgist.datasets.manifest import read_manifests
from stepgist.evaluation.files import save_predictions
from stepgist.media.container import probe
from stepgist.metrics.rouge import rouge
from stepgist.models.codec import Source
from stepgist.models.folder import open_folder
from stepgist.models.quick.model import QuickModel
from stepgist.perception.perceiver import Perceiver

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
    return f"{gaps.mean():+.2f} ({low:+.2f} to {high:+.2f})"


class Checks:
    def __init__(self, options):
        self.data, self.options, folder = options.data, options, open_folder(options.model)
        self.model, self.perceiver = QuickModel(folder), Perceiver(folder.recipe.frames)

    def examples(self, records):
        return load_examples(records, self.model.recipe, self.perceiver)

    def score(self, name, examples, model=None, dishes=()):
        """Prints the means, and returns each record's ROUGE-1."""
        targets = ["title", "summary"] if dishes else ["summary"]
        drafts = (model or self.model).write([e.source for e in examples], targets)
        pairs = [(d.summary, e.targets["summary"]) for d, e in zip(drafts, examples, strict=True)]
        scores = rouge(*map(list, zip(*pairs, strict=True)))
        if dishes:
            told = (f"{draft.title}\n{draft.summary}".lower() for draft in drafts)
            scores["dish"] = 100 * np.mean(list(map(str.__contains__, told, dishes)))
        print(name, len(examples), *(f"{k} {v:.1f}" for k, v in scores.items()), flush=True)
        if folder := self.options.predictions:
            named = {e.id: draft.summary for draft, e in zip(drafts, examples, strict=True)}
            save_predictions(folder / f"{name}.jsonl", named)
        return [rouge([summary], [reference])["rouge1"] for summary, reference in pairs]

    def howto(self):
        self.score("howto-test", self.examples(read_manifests([self.data / "howto/test.jsonl"])))

    def youcook2(self):
        path = self.data / "youcook2/test.jsonl"
        dish_of = {r["id"]: r["dish"] for r in map(json.loads, path.read_bytes().splitlines())}
        examples = self.examples([record for record in read_manifests([path]) if record.frames])
        dishes = [dish_of[example.id].lower() for example in examples]
        scores = {
            choice: self.score(f"youcook2-{choice}", choose_frames(examples, choice), None, dishes)
            for choice in ("true", "swapped", "none")
        }
        pairs = [("true", "none"), ("swapped", "none")]
        if self.options.twin:
            twin, unseen = (
                QuickModel(open_folder(self.options.twin)),
                choose_frames(examples, "none"),
            )
            scores["twin"] = self.score("youcook2-twin", unseen, twin, dishes)
            pairs.append(("true", "twin"))
        for first, second in pairs:
            print(f"ROUGE-1, {first} minus {second}:", difference(scores[first], scores[second]))

    def foreign(self):
        records = read_manifests([self.data / "howto/validation.jsonl"])
        videos = (probe(self.data / "videos" / name) for name in FOREIGN_VIDEOS)
        clips = cycle([frames_of(records[0], media, self.perceiver) for media in videos])
        examples = self.examples(records)
        lent = self.score("howto-foreign", [e.with_frames(next(clips)) for e in examples])
        print("ROUGE-1, foreign minus none:", difference(lent, self.score("howto-none", examples)))

    def reading(self):
        """100 test records, spread evenly over the file, and the lessons with warnings."""
        tested = read_manifests([self.data / "howto/test.jsonl"])
        records = [tested[row * len(tested) // 100] for row in range(100)]
        records += read_manifests([Path(__file__).with_name("warnings.jsonl")])
        drafts = self.model.write([Source(record.transcript) for record in records])
        for record, draft in zip(records, drafts, strict=True):
            print(json.dumps({"id": record.id, **asdict(draft)}))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=["howto", "youcook2", "foreign"])
    parser.add_argument("--model", default="ready")
    parser.add_argument("--twin")
    parser.add_argument("--predictions", type=Path)
    options = parser.parse_args()
    checks = Checks(options)
    for name in options.checks:
        getattr(checks, name)()


if __name__ == "__main__":
    main()
