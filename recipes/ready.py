"""Rebuilds the shipped model: `python recipes/ready.py DATA OUT`. Run it again to resume.

It joins DATA's notes and cooking videos with the overviews beside this file into OUT/ready.jsonl,
and trains the `ready` preset on that into OUT/ready.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from stepgist.storage import write_json_lines
from stepgist.text_files import json_rows

OVERVIEWS = Path(__file__).with_name("overviews.jsonl.gz")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    path = options.out / "ready.jsonl"
    write_json_lines(path, manifest(options.data.resolve()))
    command = ["train", path, "--preset", "ready", "-o", options.out / "ready"]
    sys.exit(subprocess.call([sys.executable, "-m", "stepgist", *command]))


if __name__ == "__main__":
    main()
