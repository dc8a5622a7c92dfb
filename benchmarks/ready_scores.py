"""Measures the figures in docs/quality.md that need no judge, as `summarize` runs the model.

    python benchmarks/ready_scores.py DATA [chapters] [dishes] [foreign] [--split S] [--model DIR]

DATA holds lessons/, notes/, youcook2/ and videos/.
"""

import argparse
from itertools import cycle
from pathlib import Path

import numpy as np

from stepgist.inputs.loading import frames_of
from stepgist.inputs.manifest import read_rows
from stepgist.inputs.media_reader import MediaReader
from stepgist.media.container import probe
from stepgist.notes.lesson import Lesson, plan_chapters
from stepgist.notes.model_folder import open_folder
from stepgist.notes.pointer.loading import onnx_tagger
from stepgist.notes.pointer.pointing import PointedSpeech
from stepgist.notes.seq2seq.onnx_model import OnnxModel
from stepgist.notes.writers.pointed import PointedWriter
from stepgist.research.datasets.examples import choose_frames
from stepgist.research.datasets.loading import load_examples
from stepgist.research.metrics.boundaries import boundary_f1
from stepgist.results import Transcript
from stepgist.transcripts.lines import segment_of, words_of
from stepgist.transcripts.words import terms

# Animation, live action and a screen recording: none is like the training frames.
FOREIGN_VIDEOS = ("cpr_hands_only.mp4", "firstaid_burns.mp4", "screencast_create_customer_tts.mp4")


def mean_of(values):
    """With a 95% bootstrap interval."""
    means = np.random.default_rng(0).choice(values, (10_000, len(values))).mean(axis=1)
    low, high = np.percentile(means, [2.5, 97.5])
    return f"{np.mean(values):.1f} ({low:.1f} to {high:.1f})"


class Checks:
    def __init__(self, options):
        self.data, self.split, folder = options.data, options.split, open_folder(options.model)
        self.recipe, self.tagger = folder.recipe, onnx_tagger(folder)
        self.reader = MediaReader(self.recipe.frames)
        self.taker = PointedWriter(self.tagger, OnnxModel(folder), lambda _: None)

    def rows(self, name):
        return [row for row in read_rows(self.data / name) if row[0].split == self.split]

    def told(self, examples):
        """Each example's title and summary."""
        lessons = [Lesson(Transcript(text=e.source.text), e.source.frames) for e in examples]
        return [
            f"{own.title}\n{own.summary}".lower() for own in self.taker.summarize_batch(lessons)
        ]

    def chapters(self):
        scores = []
        for record, row in self.rows("lessons/chapters.jsonl.gz"):
            lesson = Lesson(Transcript.from_segments("file", record.segments))
            words = words_of(lesson.transcript)
            speech = PointedSpeech(words, self.tagger([word.text for word in words]))
            lines = [segment_of(words, line) for line in speech.lines]
            found, _ = plan_chapters(lesson, lines, "normal", speech.turns)
            wanted = [chapter["start"] for chapter in row["chapters"]]
            scores.append(100 * boundary_f1([chapter.start for chapter in found], wanted))
        print(f"Chapter starts, F1 on {len(scores)} videos:", mean_of(scores))

    def dishes(self):
        rows = [row for row in self.rows(f"youcook2/{self.split}.jsonl") if row[0].frames]
        examples = load_examples([record for record, _ in rows], self.recipe, self.reader)
        dish_of = {
            id(e.source.frames): row["dish"] for e, (_, row) in zip(examples, rows, strict=True)
        }
        named = {}
        for choice in ("true", "none", "swapped"):
            clips = choose_frames([example.source.frames for example in examples], choice)
            shown = [e.with_frames(clip) for e, clip in zip(examples, clips, strict=True)]
            told = self.told(shown)
            pairs = zip(rows, told, strict=True)
            named[choice] = [100 * (row["dish"].lower() in text) for (_, row), text in pairs]
            print(f"Names the dish of {len(rows)}, frames {choice}:", mean_of(named[choice]))
        print("True minus none:", mean_of(np.subtract(named["true"], named["none"])))
        lent = [dish_of[id(example.source.frames)] for example in shown]
        foreign = [
            dish
            for dish, text, (record, row) in zip(lent, told, rows, strict=True)
            if dish != row["dish"] and dish.lower() in text and unheard(dish, record.transcript)
        ]
        print("Unspoken dishes of the swapped frames that were named:", foreign)

    def foreign(self):
        """Words from another video's pictures or screen that reach a title or a summary."""
        records = [record for record, _ in self.rows(f"notes/{self.split}.jsonl")]
        videos = (probe(self.data / "videos" / name) for name in FOREIGN_VIDEOS)
        clips = cycle([frames_of(records[0], media, self.reader) for media in videos])
        examples = load_examples(records, self.recipe, self.reader)
        examples = [example.with_frames(next(clips)) for example in examples]
        pairs = zip(self.told(examples), examples, strict=True)
        added = sorted({term for text, e in pairs for term in unheard(text, e.source.text)})
        print(f"Unspoken terms in {len(examples)} results with foreign frames:", *added)


def unheard(text, speech):
    return set(terms(text)) - set(terms(speech or ""))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("checks", nargs="*", default=["chapters", "dishes", "foreign"])
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="ready")
    options = parser.parse_args()
    checks = Checks(options)
    for name in options.checks:
        getattr(checks, name)()


if __name__ == "__main__":
    main()
