"""Reads manifests: JSON Lines, CSV or TSV. A fault is reported with its line."""

import ast
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    BaseModel,
    ConfigDict,
    FiniteFloat,
    NonNegativeInt,
    StringConstraints,
    ValidationError,
    field_validator,
)

from stepgist.errors import InputError
from stepgist.results import Kind, Rating, Segment
from stepgist.runtime import limits
from stepgist.runtime.spreadsheets import read_table
from stepgist.runtime.text_files import json_rows

Split = Literal["train", "validation", "test"]

_SPLIT_NAMES = {"training": "train", "testing": "test"} | dict.fromkeys(
    ("val", "valid", "dev"), "validation"
)
_TABLE_SUFFIXES = (".csv", ".tsv")
MANIFEST_SUFFIXES = (".jsonl", ".jsonl.gz", *_TABLE_SUFFIXES)
_LABELS = ("notes", "needs", "line_ratings", "subject_turns")
_LISTS = ("frames", "frame_times", "segments", "steps", *_LABELS)
_CONTENT = ("video", "frames", "features", "transcript", "segments", "subtitles")


class CitedNote(BaseModel):
    """`span` is the range of characters in the record's `transcript` that supports the note."""

    model_config = ConfigDict(frozen=True)

    kind: Kind = "step"
    text: str
    span: tuple[NonNegativeInt, NonNegativeInt]


class RatedLine(BaseModel):
    model_config = ConfigDict(frozen=True)

    rating: Rating
    span: tuple[NonNegativeInt, NonNegativeInt]


class Record(BaseModel):
    """One row of a manifest. `where` is its file and line, for messages."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True)

    where: str
    id: str
    split: Split | None = None
    video: Path | None = None
    frames: list[Path] = []
    features: Path | None = None
    frame_times: list[FiniteFloat] = []
    # Not stripped, as the notes' spans count its characters.
    transcript: Annotated[str, StringConstraints(strip_whitespace=False)] | None = None
    segments: list[Segment] = []
    subtitles: Path | None = None
    title: str = ""
    summary: str = ""
    overview: str = ""
    steps: list[str] = []
    notes: list[CitedNote] | None = None
    needs: list[str] = []
    line_ratings: list[RatedLine] = []
    subject_turns: list[NonNegativeInt] | None = None

    @property
    def has_transcript(self) -> bool:
        """Whether it gives its words, so that none are taken from its video."""
        return bool(self.segments or self.subtitles or (self.transcript or "").strip())

    @field_validator("split", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        name = value.strip().lower() if isinstance(value, str) else None
        return value if name is None else _SPLIT_NAMES.get(name, name)

    @field_validator("title", "summary", "overview", "steps", "needs")
    @classmethod
    def _plain_spaces(cls, value: str | list[str]) -> str | list[str]:
        """A no-break space or a line break would be learned as a token of its own."""
        return (
            " ".join(value.split())
            if isinstance(value, str)
            else [" ".join(v.split()) for v in value]
        )

    @field_validator(*_LISTS, mode="before")
    @classmethod
    def _list_in_a_cell(cls, value: object) -> object:
        """A spreadsheet cell holds a list as JSON, or one item a line."""
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("["):
            # pandas writes a list as Python prints it.
            for parse in (json.loads, ast.literal_eval):
                with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                    return parse(value.strip())
            if value.rstrip().endswith("]") and "\n" not in value:
                raise ValueError("is not a valid list")
        return [line.strip() for line in value.splitlines() if line.strip()]


def is_manifest(path: Path) -> bool:
    return path.name.lower().endswith(MANIFEST_SUFFIXES)


def is_table(path: Path) -> bool:
    return path.suffix.lower() in _TABLE_SUFFIXES


def read_manifests(paths: Sequence[Path]) -> list[Record]:
    return [record for record, _ in _read(paths)]


def read_rows(path: Path) -> list[tuple[Record, dict[str, Any]]]:
    """Each record with all its fields, unknown ones too, and its files as paths."""
    files = {"video", "features", "subtitles", "frames"}
    return [
        (r, row | r.model_dump(include=files, exclude_defaults=True)) for r, row in _read([path])
    ]


def _read(paths: Sequence[Path]) -> Iterator[tuple[Record, dict[str, Any]]]:
    places: dict[str, str] = {}
    for path in paths:
        before = len(places)
        rows = (
            read_table(path, list(Record.model_fields), _CONTENT)
            if is_table(path)
            else json_rows(path)
        )
        for line, row in rows:
            record = _record(row, path, f"{path}, line {line}")
            if record.id in places:
                raise InputError(
                    f"{record.where}: the id {record.id!r} is also at {places[record.id]}. "
                    "Give each record its own id."
                )
            places[record.id] = record.where
            yield record, row
        if len(places) == before:
            raise InputError(f"{path}: holds no records. Add a row for each video.")


def check_files(records: Sequence[Record]) -> None:
    """Raises `InputError` for the first of `records` that names a missing file."""
    for record in records:
        for file in (record.video, record.features, record.subtitles, *record.frames):
            # Unlike Path.is_file, this does not raise for text too long to be a name.
            if file and not os.path.isfile(file):  # noqa: PTH113
                raise InputError(
                    f"{record.where}: {file} does not exist. Paths are relative to the manifest.",
                    code="not-found",
                )


def _record(row: dict[str, Any], manifest: Path, where: str) -> Record:
    # An empty transcript says that nothing is spoken; other empty values say nothing.
    given = {k: v for k, v in row.items() if v is not None and (v != "" or k == "transcript")}
    if _is_remark(given.get("notes")):
        del given["notes"]
    try:
        record = Record.model_validate(given | {"where": where})
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        raise InputError(f"{where}: {name}: {problem['msg']}. Correct that field.") from None
    if given.keys() <= {"id"}:
        raise InputError(f"{where}: has nothing but an id. Complete the record, or remove it.")
    if any(max(s.start, s.end) > limits.SECONDS for s in record.segments):
        raise limits.too_large(
            where, f"runs longer than {limits.HOURS} hours", "Give times in seconds"
        )
    _check_spans(record)
    if record.frame_times != sorted(record.frame_times):
        raise InputError(f"{where}: frame_times do not rise. List the frames in order of time.")
    if record.frames and record.features:
        raise InputError(f"{where}: has both frames and features. Keep one.")
    if record.frames and len(record.frame_times) not in (0, len(record.frames)):
        raise InputError(
            f"{where}: frame_times and frames differ in length. Give one time a frame."
        )

    def located(path: Path | None) -> Path | None:
        # Windows' "Copy as path" adds the quotes.
        return path and manifest.parent / str(path).strip().strip('"').replace("\\", "/")

    files = {name: located(getattr(record, name)) for name in ("video", "features", "subtitles")}
    return record.model_copy(update=files | {"frames": [located(path) for path in record.frames]})


def _is_remark(notes: object) -> bool:
    """Many spreadsheets have a column of this name for their keeper's own remarks."""
    return isinstance(notes, str | int | float) and not re.match(r"\s*\[\s*[]{]", str(notes))


def _check_spans(record: Record) -> None:
    text = record.transcript or ""
    spans = {
        "note": [note.span for note in record.notes or ()],
        "rating": [line.span for line in record.line_ratings],
    }
    for name, own in spans.items():
        for number, (start, end) in enumerate(own, 1):
            if end > len(text) or not text[start:end].strip():
                raise InputError(
                    f"{record.where}: {name} {number} cites no words of the record's `transcript`. "
                    "Give its span as the range of characters [start, end]."
                )
    if any(not text[start:].strip() for start in record.subject_turns or ()):
        raise InputError(
            f"{record.where}: a turn lies after the last word of the record's `transcript`. "
            "Give each as the place of a character."
        )
