"""One title, summary and list of steps for a transcript of any length."""

from collections.abc import Iterable

from stepgist.models.codec import Source
from stepgist.models.model import Draft, Model
from stepgist.records import Frames, Transcript
from stepgist.summarizing.parts import split_frames, split_text


def compose(model: Model, transcript: Transcript, frames: Frames | None) -> Draft:
    """A long transcript gets the steps of all its parts, and a summary of their summaries."""
    parts = _split(model, transcript.text)
    if len(parts) == 1:
        [draft] = model.write([Source(transcript.text, frames)])
        return Draft(draft.title, draft.summary, _distinct(draft.steps))
    clips = split_frames(frames, parts, transcript.segments)
    drafts = model.write(list(map(Source, parts, clips)), ["summary", "steps"])
    steps = _distinct(step for draft in drafts for step in draft.steps)
    while len(parts := _split(model, digest := _digest(drafts, model))) > 1:
        drafts = model.write([Source(part) for part in parts], ["summary"])
    [overall] = model.write([Source(digest, frames)], ["title", "summary"])
    return Draft(overall.title, overall.summary, steps)


def _split(model: Model, text: str) -> list[str]:
    return split_text(text, model.codec.count, model.codec.window)


def _digest(drafts: list[Draft], model: Model) -> str:
    # Summaries of at most a third of the window make every round shorter than the one before.
    return " ".join(model.codec.excerpt(d.summary, model.codec.window // 3) for d in drafts)


def _distinct(steps: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for step in steps:
        first.setdefault(step.casefold(), step)
    return list(first.values())
