"""rapidocr's two networks: one finds the lines in a picture, and one reads a line."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL.Image import Image

from stepgist.runtime.onnx import open_session
from stepgist.runtime.threads import loaded_once

if TYPE_CHECKING:
    from rapidocr import RapidOCR

# Lines are found at this many pixels, at which large text is still legible.
_LONG_SIDE = 640
# A line that is read with a lower mean probability is left out.
_LEAST_CONFIDENCE = 0.9
# How many readings of a character are kept.
_READINGS = 4
# The recognizer takes lines of this many pixels' height.
LINE_HEIGHT = 48
_NETWORKS = {"Det": "PP-OCRv6_det_small.onnx", "Rec": "PP-OCRv6_rec_small.onnx"}


class Line(NamedTuple):
    """Its edges are shares of the picture's short side."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    def is_near(self, other: "Line") -> bool:
        """Whether one lies on the other, or right above it."""
        gap = max(self.top - other.bottom, other.top - self.bottom)
        is_level = self.left < other.right and other.left < self.right
        return is_level and gap < 0.6 * min(self.height, other.height)


class Found(NamedTuple):
    """A line that is not read yet, so its text is empty, with its pixels."""

    line: Line
    crop: np.ndarray


class Character(NamedTuple):
    """`place` is the share of the line's width at which it was read.

    `readings` holds the likeliest few characters with their probabilities, the best first.
    """

    place: float
    readings: list[tuple[str, float]]


class Ocr:
    """Loads on first use. Threads may share it."""

    @loaded_once
    def _engine(self) -> "RapidOCR":
        from omegaconf import flag_override
        from rapidocr import RapidOCR

        options = {
            "Global.log_level": "error",
            "Global.use_vertical_padding": False,
            "Det.limit_type": "max",
        }
        engine = RapidOCR(params=options)
        # The threads of rapidocr's own sessions spin, while other stages need the cores.
        with flag_override(engine.cfg, "allow_objects", True):
            for part, file in _NETWORKS.items():
                path = engine.cfg.Global.model_root_dir / file
                engine.cfg[part].session = open_session(path, spins=False)
        return engine

    def find(self, picture: Image) -> list[Found]:
        """The lines in `picture`. Reading them takes most of the time, so callers choose."""
        from rapidocr.main import RapidOCRError

        picture = picture.convert("RGB")
        picture.thumbnail((_LONG_SIDE, _LONG_SIDE))
        # An array is taken to be blue, green and red.
        pixels = np.ascontiguousarray(np.asarray(picture)[..., ::-1])
        pixels, changes = self._engine.preprocess_img(pixels)
        try:
            crops, found = self._engine.detect_and_crop(pixels, changes)
        except RapidOCRError:
            return []
        corners = np.asarray(found.boxes)
        boxes = np.hstack([corners.min(axis=1), corners.max(axis=1)]) / min(pixels.shape[:2])
        return [Found(Line("", *b), crop) for b, crop in zip(boxes.tolist(), crops, strict=True)]

    def read(self, found: list[Found]) -> list[Line]:
        """Those of the `found` lines that are read with confidence."""
        lines = []
        for line, crop in found:
            # One at a time, as a batch is padded to its widest line.
            read = self._engine.recognize_txt([crop])
            if (text := "".join(read.txts or ()).strip()) and read.scores[0] >= _LEAST_CONFIDENCE:
                lines.append(line._replace(text=text))
        return lines

    def characters(self, grey: np.ndarray) -> list[Character]:
        """The characters of one line, `grey`, of the shape (LINE_HEIGHT, width)."""
        recognizer = self._engine._load_rec_model()  # type: ignore[no-untyped-call]
        pixels = np.repeat(grey[None, None], 3, axis=1).astype(np.float32) / 127.5 - 1
        probabilities = recognizer.session(pixels)[0]
        best = probabilities.argmax(axis=1)
        alphabet, characters = recognizer.postprocess_op.character, []
        # CTC: a run of one class is one character, and class 0 is none.
        for run in np.split(np.arange(len(best)), np.flatnonzero(np.diff(best)) + 1):
            if kind := best[run[0]]:
                peak = probabilities[run[probabilities[run, kind].argmax()]]
                kinds = np.argpartition(-peak, range(_READINGS))[:_READINGS]
                readings = [(alphabet[n] if n else "", float(peak[n])) for n in kinds]
                characters.append(Character((run.mean() + 0.5) / len(best), readings))
        return characters
