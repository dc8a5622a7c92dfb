"""Writes results into an output folder."""

from pathlib import Path
from urllib.parse import quote

from stepgist.output.formats import as_json, as_markdown
from stepgist.records import Summary
from stepgist.storage import write_text


def save_result(result: Summary, folder: Path) -> None:
    """Write `<id>.json` and `<id>.md`."""
    stem = folder.joinpath(*map(_inside, result.id.split("/")))
    write_text(stem.with_name(f"{stem.name}.json"), as_json(result) + "\n")
    write_text(stem.with_name(f"{stem.name}.md"), as_markdown(result) + "\n")


def _inside(part: str) -> str:
    """A manifest's id may be any text, so spell out the parts that would leave the folder."""
    if part in ("", ".", ".."):
        return part.replace(".", "%2E") or "%2F"
    return quote(part) if "\\" in part or "\0" in part or Path(part).drive else part
