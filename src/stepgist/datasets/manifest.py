"""Reads manifests: JSON Lines, CSV or TSV. A fault is reported with its line."""

import csv
import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat, ValidationError, field_validator

from stepgist.errors import InputError
from stepgist.records import Segment
from stepgist.text_files import read_text

Split = Literal["train", "validation", "test"]

_TABLE_SUFFIXES = (".csv", ".tsv")
MANIFEST_SUFFIXES = (".jsonl", ".jsonl.gz", *_TABLE_SUFFIXES)
_CONTENT = ("video", "frames", "features", "transcript", "segments", "subtitles")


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
    transcript: str | None = None
    segments: list[Segment] = []
    subtitles: Path | None = None
    title: str = ""
    summary: str = ""
    steps: list[str] = []

    @field_validator("split", mode="before")
    @classmethod
    def _any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("frames", "frame_times", "segments", "steps", mode="before")
    @classmethod
    def _list_in_a_cell(cls, value: object) -> object:
        """A spreadsheet cell holds a list as JSON, or one item a line."""
        if not isinstance(value, str):
            return value
        if value.lstrip().startswith("["):
            return json.loads(value)
        return [line.strip() for line in value.splitlines() if line.strip()]


def is_manifest(path: Path) -> bool:
    return path.name.lower().endswith(MANIFEST_SUFFIXES)


def read_manifests(paths: Sequence[Path]) -> list[Record]:
    records: dict[str, Record] = {}
    for path in paths:
        before = len(records)
        rows = _table_rows if path.suffix.lower() in _TABLE_SUFFIXES else _json_rows
        for line, row in rows(path):
            record = _record(row, path, f"{path}, line {line}")
            if record.id in records:
                raise InputError(
                    f"{record.where}: the id {record.id!r} is also at {records[record.id].where}. "
                    "Give each record its own id."
                )
            records[record.id] = record
        if len(records) == before:
            raise InputError(f"{path}: holds no records. Add a row for each video.")
    return list(records.values())


def check_files(records: Sequence[Record]) -> None:
    for record in records:
        for file in (record.video, record.features, record.subtitles, *record.frames):
            if file and not file.is_file():
                raise InputError(
                    f"{record.where}: {file} does not exist. Paths are relative to the manifest.",
                    code="not-found",
                )


def _json_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    # Not splitlines(), which also splits at characters that JSON allows inside a string.
    for line, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            row = json.loads(text)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise InputError(f"{path}, line {line}: is not a JSON object. Write one record a line.")
        yield line, {name.strip().lower(): value for name, value in row.items()}


def _table_rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    # An hour's transcript is longer than the default limit on a cell.
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    skipped, delimiter, header = _find_header(text, path)
    body = io.StringIO(text).readlines()[skipped:]
    for line, cells in _cells(body, delimiter, path, skipped + 1):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"{path}, line {line}: has more cells than the header. "
                f"Put quotes around text that contains {delimiter!r}."
            )
        if row := {
            name: cell.strip() for name, cell in zip(header, cells, strict=False) if cell.strip()
        }:
            yield line, row


def _cells(
    lines: list[str], delimiter: str, path: Path, first: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row with the line on which it starts."""
    # Strict, or an unclosed quote would swallow the rows after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first
    try:
        for cells in reader:
            yield line, cells
            line = first + reader.line_num
    except csv.Error:
        raise InputError(
            f"{path}, line {line}: has a stray quote. Close it, and double any quote within a cell."
        ) from None


def _find_header(text: str, path: Path) -> tuple[int, str, list[str]]:
    """The first line that names the id and a source, under whichever separator shows them."""
    for line, content in enumerate(text.split("\n", 20)[:20], 1):
        for delimiter in ",;\t|":
            cells = next(csv.reader([content], delimiter=delimiter, skipinitialspace=True), [])
            names = ["_".join(cell.lower().split()) for cell in cells]
            if "id" in names and any(name in _CONTENT for name in names):
                if twice := [name for name in Record.model_fields if names.count(name) > 1]:
                    raise InputError(f"{path}, line {line}: has two {twice[0]} columns. Keep one.")
                return line, delimiter, names
    raise InputError(
        f"{path}: has no header. Name an id column, and one of: {', '.join(_CONTENT)}."
    )


def _record(row: dict[str, Any], manifest: Path, where: str) -> Record:
    # An empty transcript says that nothing is spoken; other empty values say nothing.
    given = {k: v for k, v in row.items() if v is not None and (v != "" or k == "transcript")}
    try:
        record = Record.model_validate(given | {"where": where})
    except ValidationError as error:
        problem = error.errors()[0]
        name = ".".join(map(str, problem["loc"]))
        raise InputError(f"{where}: {name}: {problem['msg']}. Correct that field.") from None
    if given.keys() <= {"id"}:
        raise InputError(f"{where}: has nothing but an id. Complete the record, or remove it.")
    if record.frames and record.features:
        raise InputError(f"{where}: has both frames and features. Keep one.")
    if record.frames and len(record.frame_times) not in (0, len(record.frames)):
        raise InputError(
            f"{where}: frame_times and frames differ in length. Give one time a frame."
        )

    def located(path: Path | None) -> Path | None:
        return path and manifest.parent / str(path).strip().replace("\\", "/")

    files = {name: located(getattr(record, name)) for name in ("video", "features", "subtitles")}
    return record.model_copy(update=files | {"frames": [located(path) for path in record.frames]})
