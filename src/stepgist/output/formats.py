"""A `Summary` as text, Markdown or JSON. Users' words stay text in each."""

import re
import textwrap
from collections.abc import Callable

from stepgist.records import Summary

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
_NO_SUMMARY = "No summary."
_WIDTH = 88


def printable(text: str) -> str:
    """`text` without the characters that a terminal would obey."""
    return _CONTROL.sub(" ", text)


def as_text(result: Summary) -> str:
    steps = "\n".join(
        _wrap(step.text, f"{number:>3}. ") for number, step in enumerate(result.steps, 1)
    )
    blocks = [printable(result.title or ""), _wrap(result.summary or _NO_SUMMARY), steps]
    return "\n\n".join(filter(None, blocks))


def _wrap(text: str, label: str = "") -> str:
    return textwrap.fill(
        printable(text),
        _WIDTH,
        initial_indent=label,
        subsequent_indent=" " * len(label),
        break_long_words=False,
        break_on_hyphens=False,
    )


def as_markdown(result: Summary) -> str:
    blocks = [
        f"# {escape_markdown(result.title or result.id)}",
        escape_markdown(result.summary or _NO_SUMMARY),
        "\n".join(
            f"{number}. {escape_markdown(step.text)}" for number, step in enumerate(result.steps, 1)
        ),
        *(f"> {escape_markdown(warning.message)}" for warning in result.warnings),
        f"Source: {escape_markdown(result.id)}",
    ]
    return "\n\n".join(filter(None, blocks))


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def as_json(result: Summary) -> str:
    return result.model_dump_json(ensure_ascii=True)


FORMATS: dict[str, Callable[[Summary], str]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
}
