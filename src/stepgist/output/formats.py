"""A `Summary` as text, Markdown or JSON. Users' words stay text in each."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Callable, Iterator

from stepgist.progress import printable
from stepgist.records import Step, Summary

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)](?= )|(?<=^\d\d)[.)](?= )")
_NO_SUMMARY = "No summary."
_WIDTH = 88


def clock(seconds: float) -> str:
    """As players show a time: 0:07, 12:30, 1:02:03."""
    minutes, second = divmod(int(max(seconds, 0)), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"


def step_line(step: Step) -> str:
    return step.text if step.start is None else f"{clock(step.start)} {step.text}"


def _outline(result: Summary) -> Iterator[tuple[str, str, list[tuple[int, Step]]]]:
    """Each chapter's heading, summary and numbered steps. Without chapters, the steps alone."""
    steps = list(enumerate(result.steps, 1))
    if not result.chapters:
        yield "", "", steps
    starts = [chapter.start for chapter in result.chapters[1:]]
    for place, chapter in enumerate(result.chapters):
        own = [(n, step) for n, step in steps if bisect_right(starts, step.start or 0) == place]
        heading = f"{clock(chapter.start)} {chapter.title or f'Part {place + 1}'}"
        yield heading, chapter.summary or "", own


def as_text(result: Summary) -> str:
    blocks = [printable(result.title or ""), _wrap(result.summary or _NO_SUMMARY)]
    for heading, summary, steps in _outline(result):
        lines = (_wrap(step.text, f"{number:>3}. {_label(step)}") for number, step in steps)
        blocks += [f"{printable(heading)}\n{_wrap(summary)}".strip(), "\n".join(lines)]
    return "\n\n".join(filter(None, blocks))


def _label(step: Step) -> str:
    return "" if step.start is None else f"{clock(step.start)}  "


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
    ]
    for heading, summary, steps in _outline(result):
        lines = (f"{number}. {escape_markdown(step_line(step))}" for number, step in steps)
        blocks += [
            heading and f"## {escape_markdown(heading)}",
            escape_markdown(summary),
            "\n".join(lines),
        ]
    blocks += [f"> {escape_markdown(warning.message)}" for warning in result.warnings]
    return "\n\n".join(filter(None, [*blocks, f"Source: {escape_markdown(result.id)}"]))


def escape_markdown(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", printable(text).strip())


def as_json(result: Summary) -> str:
    return result.model_dump_json(ensure_ascii=True)


FORMATS: dict[str, Callable[[Summary], str]] = {
    "text": as_text,
    "json": as_json,
    "markdown": as_markdown,
}
