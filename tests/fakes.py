"""A worker without models, for tests of what happens to results afterwards."""

import csv
import io
import json
import zlib
from pathlib import Path

from PIL import Image

from stepgist import InputError, Segment, Step, Summary, Transcript
from stepgist.library.versions import Version
from stepgist.library.worker import Outcome


def work(isolated, tasks):
    """Stands in for `Isolated.__call__`."""
    return [_outcome(isolated._job.job, task) for task in tasks]


def _outcome(job, task):
    record = task.item.record
    texts = [file.read_bytes()[:40].decode("ascii", "ignore") for file in task.files]
    title, *others = ["".join(filter(str.isprintable, t)) for t in texts] or [record.transcript]
    if title == "broken":
        return job.failed(task, InputError(f"{task.item.source}: is damaged."))
    text = " ".join(["A", job.request.length, "lesson", *others])
    summary = Summary(
        source=task.item.source,
        id=record.id,
        model=job.model,
        duration=40,
        title=title,
        summary=text,
        steps=[Step(start=0, text="Sand it"), Step(start=12, text="Wipe it")],
        transcript=Transcript.from_segments("speech", [Segment(start=0, end=2, text="Hello.")]),
    )
    pictures = {number: _jpeg(f"{title} {text} {number}") for number in range(2)}
    return Outcome(summary, pictures, list(map(Version.of, task.files)))


def _jpeg(seed):
    picture = Image.new("RGB", (8, 8), zlib.crc32(seed.encode()) % 2**24)
    picture.save(file := io.BytesIO(), "JPEG", quality=80)
    return file.getvalue()


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def edit(path, **fields):
    write(path, json.dumps(json.loads(read(path)) | fields))


def replace(path, old, new):
    data = Path(path).read_bytes()
    assert old.encode() in data
    Path(path).write_bytes(data.replace(old.encode(), new.encode()))


def table(path="notes/index.csv", delimiter=","):
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def save_table(rows, path="notes/index.csv", delimiter=","):
    with Path(path).open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def titles(path="notes/index.csv"):
    return {row["id"]: row["title"] for row in table(path)}


def all_bytes(folder):
    """Every name and file below `folder`, to search in."""
    paths = sorted(Path(folder).rglob("*"))
    return b"\n".join(bytes(p) + (p.read_bytes() if p.is_file() else b"") for p in paths)
