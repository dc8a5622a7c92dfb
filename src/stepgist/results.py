"""The typed values that pass between stages, and the `Summary` that users get."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, ConfigDict, FiniteFloat, field_validator

from stepgist.addresses import redacted

if TYPE_CHECKING:
    import numpy as np

Origin = Literal["file", "sidecar", "embedded", "speech", "none"]
Kind = Literal["step", "warning", "point"]
# How good a note a line of speech makes.
Rating = Literal["junk", "fair", "good", "key"]
_LOOP = 6


class _Value(BaseModel):
    model_config = ConfigDict(frozen=True)


class Notice(_Value):
    """A warning or an error: `code` is for programs, `message` for people."""

    code: str
    message: str


class Segment(_Value):
    """Words with their time, in seconds from the start of playback."""

    start: FiniteFloat
    end: FiniteFloat
    text: str


class ForeignSpeech(_Value):
    """A stretch of speech that is not English. Unless it was translated, it was left out."""

    start: FiniteFloat
    end: FiniteFloat
    language: str
    translated: bool


class Transcript(_Value):
    origin: Origin = "none"
    language: str | None = None
    text: str = ""
    segments: list[Segment] = []
    foreign: list[ForeignSpeech] = []

    @classmethod
    def from_segments(
        cls, origin: Origin, segments: list[Segment], language: str | None = None
    ) -> "Transcript":
        """A line that Whisper, or whatever made the subtitles, got stuck on is kept once."""
        runs = (list(run) for _, run in groupby(segments, lambda segment: segment.text.casefold()))
        segments = [segment for run in runs for segment in (run[:1] if len(run) >= _LOOP else run)]
        text = " ".join(segment.text for segment in segments)
        return cls(origin=origin, language=language, text=text, segments=segments)


class Step(_Value):
    """One note: a step to do, a warning, or a point that is explained.

    `screen` holds the commands, code or values that appeared while it was spoken, exactly.
    """

    kind: Kind = "step"
    start: FiniteFloat | None = None
    end: FiniteFloat | None = None
    text: str
    evidence: str | None = None
    screen: list[str] = []
    frame: str | None = None
    frame_time: float | None = None


class Chapter(_Value):
    start: FiniteFloat
    end: FiniteFloat
    title: str | None
    summary: str | None


class Slide(_Value):
    """A slide while it is shown. `text` has its lines apart from the title, joined by newlines."""

    start: FiniteFloat
    end: FiniteFloat
    title: str | None = None
    text: str = ""


class ChapterMark(_Value):
    """Where the video's author starts a chapter."""

    start: FiniteFloat
    title: str | None = None


class WriterInfo(_Value):
    """A model on a server. Its `address` is without any password or token."""

    address: str
    model: str


class ModelInfo(_Value):
    name: str
    revision: str
    writer: WriterInfo | None = None


class Summary(_Value):
    """What one input teaches. `summary` is None, with a warning, when nothing can be told."""

    format: int = 1
    source: str
    id: str
    model: ModelInfo
    error: Notice | None = None
    warnings: list[Notice] = []
    duration: FiniteFloat | None = None
    title: str | None = None
    summary: str | None = None
    needs: list[str] = []
    reviewed: bool = False
    thumbnail: str | None = None
    steps: list[Step] = []
    chapters: list[Chapter] = []
    slides: list[Slide] = []
    transcript: Transcript = Transcript()

    @field_validator("source")
    @classmethod
    def _without_secrets(cls, source: str) -> str:
        return redacted(source)

    def to_text(self) -> str:
        """As the command prints it."""
        from stepgist.output.formats import as_text

        return as_text(self)

    def to_markdown(self) -> str:
        """As the command prints it with `--format markdown`."""
        from stepgist.output.formats import as_markdown

        return as_markdown(self)

    def to_html(self, folder: str | Path | None = None) -> str:
        """A guide as one file. It has pictures if the result is from the output `folder`."""
        from stepgist.output.guides.guide import Guide
        from stepgist.output.guides.web import html_guides

        return html_guides([Guide(self, None if folder is None else Path(folder))])

    def _repr_markdown_(self) -> str:
        """For Jupyter."""
        return self.to_markdown()


@dataclass(frozen=True, slots=True)
class Deferred:
    """Rows that stay on disk until they are asked for, so that a data set of any size fits."""

    length: int
    load: "Callable[[], np.ndarray]"

    def __len__(self) -> int:
        return self.length


@dataclass(frozen=True, slots=True)
class Frames:
    """A row for each frame or clip, with its second where that is known.

    A row is a feature vector, or the picture's pixels if the model fine-tunes its encoder.
    `screen_text` is the text on screen, for a model that reads it.
    """

    rows: "np.ndarray | Deferred"
    times: "np.ndarray | None" = None
    screen_text: tuple[Segment, ...] = ()

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def features(self) -> "np.ndarray":
        return self.rows.load() if isinstance(self.rows, Deferred) else self.rows

    def take(self, rows: "np.ndarray") -> "Frames":
        times = None if self.times is None else self.times[rows]
        return Frames(self.features[rows], times, self.screen_text)

    def between(self, start: float, end: float) -> "Frames | None":
        """What is shown in those seconds, which is unknown for frames without times."""
        if self.times is None:
            return None
        rows = (start <= self.times) & (self.times < end)
        screen_text = tuple(line for line in self.screen_text if start <= line.start < end)
        return Frames(self.features[rows], self.times[rows], screen_text) or None
