"""Rebuilds the shipped model: `python recipes/ready.py DATA OUT`. Run it again to resume.

It trains the `ready` preset into OUT/first, on DATA's notes and cooking videos with the overviews
beside this file. The pointer then learns the punctuation of raw captions (OUT/captions), and last
how lines are rated and where subjects turn, which gives OUT/ready.
"""

import argparse
import random
import re
import subprocess
import sys
from bisect import bisect_right
from pathlib import Path

from stepgist.runtime.storage import write_json_lines
from stepgist.runtime.text_files import json_rows

# All three are model-labelled.
OVERVIEWS = Path(__file__).with_name("overviews.jsonl.gz")
# The places of the words that each mark follows.
PUNCTUATION = Path(__file__).with_name("punctuation.jsonl.gz")
# A row's `lines` are [first word, end, rating], and its `turns` are places of words.
RATINGS = Path(__file__).with_name("ratings.jsonl.gz")
# So many other records keep the pointer from forgetting other speech.
REPLAYED = 300
# The last stage reads all captions and modern lessons, and so many of the short how-tos.
RATED_HOW_TOS = 900


def records(folder: Path) -> dict[str, dict]:
    paths = [folder / "train.jsonl", folder / "validation.jsonl"]
    return {row["id"]: row for path in paths for _, row in json_rows(path)}


def manifest(data: Path) -> list[dict]:
    lessons = records(data / "notes")
    for _, row in json_rows(OVERVIEWS):
        lessons[row["id"]]["overview"] = row["overview"]
    for name, video in records(data / "youcook2").items():
        # YouCook2's own summaries and steps hold facts that its transcripts lack.
        lesson = lessons.setdefault(
            name, {key: video[key] for key in ("id", "split", "transcript")}
        )
        lesson["title"] = video["title"]
        lesson["frames"] = [str(data / "youcook2" / frame) for frame in video.get("frames", [])]
        # The rest only teach which words go with each dish.
        if lesson["frames"] and video["split"] == "train":
            topics = (lesson.get("overview") or "").partition(". ")[2]
            lesson["overview"] = f"Shows how to make {video['dish']}. {topics}".strip()
    return list(lessons.values())


def punctuated(lesson: dict, marks: dict[str, list[int]]) -> dict:
    """The lesson with a mark after each of those words, and its notes' spans moved to suit."""
    text = lesson["transcript"]
    ends = [word.end() for word in re.finditer(r"\S+", text)]
    added = sorted((ends[place], mark) for mark, places in marks.items() for place in places)
    for end, mark in reversed(added):
        text = text[:end] + mark + text[end:]
    places = [end for end, _ in added]
    notes = [
        note | {"span": [edge + bisect_right(places, edge) for edge in note["span"]]}
        for note in lesson["notes"]
    ]
    return lesson | {"transcript": text, "notes": notes}


def rated(lesson: dict, labels: dict) -> dict:
    words = list(re.finditer(r"\S+", lesson["transcript"]))
    ratings = [
        {"rating": rating, "span": [words[first].start(), words[end - 1].end()]}
        for first, end, rating in labels["lines"]
    ]
    turns = [words[place].start() for place in labels["turns"]] if "turns" in labels else None
    return lesson | {"line_ratings": ratings, "subject_turns": turns}


def captions_and_others(data: Path) -> tuple[list[dict], list[dict]]:
    lessons = {n: row for n, row in records(data / "notes").items() if row["split"] == "train"}
    captions = [punctuated(lessons.pop(r["id"]), r["marks"]) for _, r in json_rows(PUNCTUATION)]
    return captions, list(lessons.values())


def captions_manifest(data: Path) -> list[dict]:
    captions, others = captions_and_others(data)
    return for_pointer([*captions, *captions, *random.Random(0).sample(others, REPLAYED)])


def ratings_manifest(data: Path) -> list[dict]:
    captions, others = captions_and_others(data)
    labels = {row["id"]: row for _, row in json_rows(RATINGS)}
    modern = [lesson for lesson in others if "turns" in labels[lesson["id"]]]
    how_tos = [lesson for lesson in others if lesson["source"] == "how2"]
    chosen = [*captions, *modern, *random.Random(0).sample(how_tos, RATED_HOW_TOS)]
    return for_pointer([rated(lesson, labels[lesson["id"]]) for lesson in chosen])


def for_pointer(lessons: list[dict]) -> list[dict]:
    """Without summaries, so that only the pointer is trained."""
    fields = ("split", "transcript", "notes", "needs", "line_ratings", "subject_turns")
    return [
        {"id": number, **{name: lesson.get(name) for name in fields}}
        for number, lesson in enumerate(lessons)
    ]


def train(path: Path, rows: list[dict], *options: object) -> None:
    write_json_lines(path, rows)
    if status := subprocess.call([sys.executable, "-m", "stepgist", "train", path, *options]):
        sys.exit(status)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    data, out = options.data.resolve(), options.out
    train(out / "ready.jsonl", manifest(data), "--preset", "ready", "-o", out / "first")
    gently = ("--set", "pointer.epochs=1", "--set", "pointer.lr=5e-4")
    second = ("--from", out / "first", *gently, "-o", out / "captions")
    train(out / "captions.jsonl", captions_manifest(data), *second)
    third = ("--from", out / "captions", *gently, "-o", out / "ready")
    train(out / "ratings.jsonl", ratings_manifest(data), *third)


if __name__ == "__main__":
    main()
