"""One row of a screen as ink on a background: where its text lies, and where its cursor is.

Lengths are shares of the row's height, which is that of the cursor.
"""

from typing import NamedTuple

import cv2
import numpy as np

from stepgist.vision.screen.changes import CHANGE_LEVELS

# Text stands on a plain background: half of its row is within this many grey levels of it.
_PLAIN_LEVELS = 20
# Ink differs from the background by this share of the row's contrast.
_INK_SHARE = 0.3
# A blank of this width or more comes before a new word.
WORD_GAP = 0.27
# A wider gap than a space ends a line, and parts it from a margin or another pane.
_WIDEST_SPACE = 1.1
# A block or a bar is at least this high, and reaches this far below the letters.
_CURSOR_HEIGHT = 0.8
_CURSOR_DEPTH = 0.08
# No cursor is wider.
_CURSOR_WIDTH = 0.8
# A cursor in the form of an underscore is this wide, and lies within this much of the bottom.
_UNDERSCORE_WIDTH = 0.35
_UNDERSCORE_HEIGHT = 0.25


class Row(NamedTuple):
    """`ink`, (height, width), is what differs from the `background` by more than `ink_levels`.

    `left` and `right` bound its text. `cursor` is the column of a cursor after it, if any.
    """

    ink: np.ndarray
    background: int
    ink_levels: float
    left: int
    right: int
    cursor: int | None

    @property
    def has_cursor(self) -> bool:
        return self.cursor is not None

    @property
    def is_waiting(self) -> bool:
        """Whether the cursor stands a space away from the text, as it does after a prompt."""
        return self.cursor is not None and self.cursor - self.right >= WORD_GAP * len(self.ink)

    def is_spaced_after(self, column: int) -> bool:
        """Whether a space follows `column`, and then more of the line or its cursor."""
        inked = np.flatnonzero(self.ink[:, column + 1 :].any(axis=0))
        gap = (inked[0] + 1 if len(inked) else 0) / len(self.ink)
        return bool(gap >= WORD_GAP and column + gap * len(self.ink) <= (self.cursor or self.right))


def row_of(grey: np.ndarray, left: int, right: int) -> Row | None:
    """The line of text that runs through some columns, or None if they are blank or a picture.

    Args:
        grey: The row, across the whole screen, (height, width).
        left: The first column that changed.
        right: The column after the last.
    """
    height = len(grey)
    around = grey[:, max(left - height, 0) : right + 3 * height]
    counts = cv2.calcHist([around], [0], None, [256], [0, 256]).ravel()
    background = int(counts.cumsum().searchsorted(around.size / 2))
    plain = counts[max(background - _PLAIN_LEVELS + 1, 0) : background + _PLAIN_LEVELS]
    if plain.sum() < around.size / 2:
        return None
    strength = cv2.absdiff(grey, np.full_like(grey, background))
    levels = max(_INK_SHARE * strength[:, left:right].max(initial=0), CHANGE_LEVELS)
    ink = strength > int(levels)
    columns = np.flatnonzero(ink.any(axis=0))
    inside = columns[(left <= columns) & (columns < right)]
    if not len(inside):
        return None
    # A window's border, or whatever lies beyond it, fills the row.
    walls = np.flatnonzero(ink.all(axis=0))
    lowest = walls[walls < left - height // 2].max(initial=-1)
    highest = walls[walls > right + height // 2].min(initial=grey.shape[1])
    columns = columns[(lowest < columns) & (columns < highest)]
    runs = np.split(columns, np.flatnonzero(np.diff(columns) > _WIDEST_SPACE * height) + 1)
    touched = [run for run in runs if run[-1] >= inside[0] and run[0] <= inside[-1]]
    start, end = int(touched[0][0]), int(touched[-1][-1]) + 1
    width = _cursor_width(ink[:, start:end])
    text = columns[(start <= columns) & (columns < end - width)]
    cursor = end - width if width else None
    return Row(ink, background, levels, start, int(text[-1]) + 1 if len(text) else start, cursor)


def _cursor_width(ink: np.ndarray) -> int:
    """The columns that a cursor takes at the end of a line's `ink`, or 0."""
    height, width = ink.shape
    reach = min(round(_CURSOR_WIDTH * height) + 2, width)
    last = ink[:, ::-1][:, :reach]
    upper = last[: height - round(_UNDERSCORE_HEIGHT * height)]
    is_low = last.max(axis=0) & ~upper.max(axis=0)
    if (low := _leading(is_low)) >= _UNDERSCORE_WIDTH * height:
        return low
    is_solid = last.sum(axis=0) >= _CURSOR_HEIGHT * height
    # Compression frays the outermost column.
    frayed = 0 if is_solid[0] else 1
    if not (solid := _leading(is_solid[frayed:])):
        return 0
    taken = frayed + solid
    letters = ink[:, : width - taken]
    if letters.any():
        depths = letters[::-1].argmax(axis=0)[letters.any(axis=0)]
        depth = np.median(depths) - last[::-1, frayed].argmax()
        if depth < _CURSOR_DEPTH * height:
            return 0
        # A closing bracket is a bar with arms at both ends.
        rows, beside = np.flatnonzero(last[:, frayed]), letters[:, -2:].min(axis=1)
        if solid < height / 4 and beside[rows[:2]].any() and beside[rows[-2:]].any():
            return 0
    # The same fraying on the inner side, where a letter would not reach as low.
    return taken + int(taken < reach and last[:, taken].sum() > _CURSOR_HEIGHT * height / 2)


def _leading(flags: np.ndarray) -> int:
    return len(flags) if flags.all() else int(flags.argmin())
