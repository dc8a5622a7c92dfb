"""Follows each row of the screen that changes by itself, as one does while it is typed in.

Nothing is read here. An edit keeps the row as it was before, and its last few states.
"""

from collections import deque
from dataclasses import dataclass

import cv2
import numpy as np

from stepgist.vision.screen.changes import CHANGE_LEVELS, Change
from stepgist.vision.screen.ink import Row, row_of
from stepgist.vision.screen.values import Box

# A line of text is at least this many pixels high, and at most this share of the screen.
_LOWEST_ROW_PIXELS = 7
_HIGHEST_ROW_SHARE = 0.1
# More changes at once are a new page, and nobody's typing.
_MOST_BOXES = 6
_MOST_BOXES_ON_SCREEN = 20
# A prompt may be this many times as long as it is high.
_WINDOW_REACH = 20
# After this long without a new letter, a row is finished.
_IDLE_SECONDS = 20
# Enough for the whole text with and without its cursor, and the keystrokes before.
_KEPT_STATES = 6
# States that differ in fewer pixels than this share of the row's height are the same.
_SAME_WITHIN = 0.4
# A box that sticks out of the row by this share of its height is something else, such as the mouse.
_STICKING_OUT = 0.3
# An encoder takes up to this long to sharpen what is new.
_SHARPENING_SECONDS = 1
# The row's height is known after this many changes.
_SETTLING_BOXES = 3
# It is judged by this many of the latest.
_JUDGED_BOXES = 40
# A box of this many times the usual height holds two rows.
_TWO_ROWS = 1.7
# Text is found again where the squared difference is under this share of its own energy.
_MATCH_ERROR = 0.25


@dataclass
class State:
    """The rows around an edit, across the whole screen, as first seen at `time`."""

    time: float
    strip: np.ndarray


class Edit:
    """`start` is when the row first changed, and `last_seen` when its last state last stood."""

    def __init__(self, box: Box, change: Change) -> None:
        margin = max(box.height, 2 * _LOWEST_ROW_PIXELS)
        self._rows = slice(max(box.top - margin, 0), box.bottom + margin)
        self._boxes = [box]
        self.box = box
        self.before = change.before[self._rows].copy()
        self.states = deque([State(change.time, change.after[self._rows].copy())], _KEPT_STATES)
        self.start = self.last_seen = change.time
        self.is_open = True
        # Whether the text was seen whole elsewhere, after it scrolled.
        self.has_scrolled = False
        old = self.row(self.before)
        is_alone = len(change.boxes) == 1 or bool(old and old.has_cursor)
        self._began_with_key = is_alone and box.width < 2 * box.height
        starts_line = old is None or old.left >= box.left - box.height
        # The state in which a prompt may have arrived.
        self._arrival = self.states[0] if starts_line else None

    @property
    def band(self) -> slice:
        """The row's own pixels within a strip."""
        return slice(max(self.box.top - self._rows.start, 0), self.box.bottom - self._rows.start)

    def row(self, strip: np.ndarray) -> Row | None:
        return row_of(strip[self.band], self.box.left, self.box.right)

    def changed_columns(
        self, first: np.ndarray, second: np.ndarray, share: float = 0
    ) -> np.ndarray:
        """Where two strips differ by more than noise, and than this `share` of the contrast."""
        left, right = self._reach
        old, new = first[self.band, left:right], second[self.band, left:right]
        least = max(share * np.ptp(new), CHANGE_LEVELS)
        counts = (cv2.absdiff(old, new) > least).sum(axis=0)
        is_noise = counts.sum() < _SAME_WITHIN * self.box.height
        return left + np.flatnonzero(counts * (not is_noise))

    @property
    def _reach(self) -> tuple[int, int]:
        return max(self.box.left - self.box.height, 0), self.box.right + 2 * self.box.height

    def is_beside(self, box: Box) -> bool:
        if box.bottom < self.box.top or self.box.bottom < box.top:
            return False
        left, right = self._reach
        shared = min(box.bottom, self.box.bottom) - max(box.top, self.box.top)
        is_level = 2 * shared >= min(box.height, self.box.height)
        return is_level and box.left < right and left < box.right

    def follow(self, change: Change) -> list[Box]:
        """Take in the next change. Returns those of its boxes that belong to this row."""
        near = [box for box in change.boxes if self.is_beside(box)]
        fitting = [box for box in near if self._fits(box, len(change.after))]
        others = [box for box in _above_and_below(self.box, change) if box not in fitting]
        is_upheaval = any(box.width > 2 * self.box.height for box in others)
        if near and is_upheaval and not self._stays(change):
            self.is_open = False
            return []
        strip, last = change.after[self._rows], self.states[-1]
        is_waiting = self.before is last.strip
        if fitting or (near and is_upheaval):
            self._widen([] if is_upheaval and len(others) > _MOST_BOXES else fitting)
            self.start, self.last_seen = change.time if is_waiting else self.start, change.time
            self._add(State(change.time, strip.copy()))
            self._pass_prompt()
        elif not len(self.changed_columns(last.strip, strip)):
            self.last_seen = change.time
            if change.time - last.time < _SHARPENING_SECONDS and not is_waiting:
                last.strip = strip.copy()
        newest = max(state.time for state in self.states)
        is_undone = bool(near) and not len(self.changed_columns(self.before, self.states[-1].strip))
        self.is_open = not is_undone and change.time - newest < _IDLE_SECONDS
        return fitting

    def fit_to_text(self) -> None:
        """Take in the stems and tails of letters, which few or faint changes leave outside."""
        if (row := self.row(self.states[-1].strip)) is None:
            return
        text = self.states[-1].strip[:, max(self.box.left, row.left) : row.right]
        is_inked = (np.abs(text.astype(int) - row.background) > row.ink_levels).any(axis=1)
        above, below = is_inked[: self.band.start + 1][::-1], is_inked[self.band.stop - 1 :]
        # With no blank in reach, the ink is that of the next row.
        up, down = (
            max(int(side[: self.box.height // 2 + 1].argmin()) - 1, 0) for side in (above, below)
        )
        self.box = self.box._replace(top=self.box.top - up, bottom=self.box.bottom + down)

    def _pass_prompt(self) -> None:
        """Text that came at once, with a space before the cursor or the next key, was not typed."""
        arrival, now = self._arrival, self.row(self.states[-1].strip)
        if arrival and now and (prompt := self.row(arrival.strip)):
            # A key brings the cursor out of its blink.
            was_key = self._began_with_key and prompt.has_cursor
            is_spaced = not was_key and now.is_spaced_after(prompt.right)
            if prompt.is_waiting or is_spaced:
                self.before, self.start = arrival.strip, self.states[-1].time
            if now.right != prompt.right or self.before is arrival.strip:
                self._arrival = None

    def _fits(self, box: Box, screen_height: int) -> bool:
        if box.top < self._rows.start or box.bottom > self._rows.stop:
            return False
        if len(self._boxes) < _SETTLING_BOXES:
            return box.height <= min(2 * self.box.height, _HIGHEST_ROW_SHARE * screen_height)
        beyond = max(self.box.top - box.top, box.bottom - self.box.bottom)
        return beyond <= _STICKING_OUT * self.box.height

    def _widen(self, boxes: list[Box]) -> None:
        self._boxes += boxes
        lefts, tops, rights, bottoms = np.array(self._boxes[-_JUDGED_BOXES:]).T
        # Most boxes end where the cursor does. A few hold only a letter, or the mouse.
        are_level = np.abs(bottoms[:, None] - bottoms) <= 1
        level = are_level[np.lexsort((bottoms, are_level.sum(axis=1)))[-1]]
        level &= bottoms - tops < _TWO_ROWS * np.median((bottoms - tops)[level])
        top, bottom = np.percentile(tops[level], 20, method="lower"), bottoms[level].max()
        left, right = min(self.box.left, lefts.min()), max(self.box.right, rights.max())
        self.box = Box(int(left), int(top), int(right), int(bottom))

    def _add(self, state: State) -> None:
        """A blinking cursor brings earlier states back, which keep their first time."""
        for place in range(max(len(self.states) - 2, 0), len(self.states)):
            if not len(self.changed_columns(self.states[place].strip, state.strip)):
                state.time = self.states[place].time
                del self.states[place]
                break
        self.states.append(state)

    def _stays(self, change: Change) -> bool:
        """Whether the text is where it was. If it has scrolled up, that is its last state."""
        row, box = self.row(change.before[self._rows]), self.box
        if row is None or row.right <= max(box.left, row.left):
            return False
        left = max(row.left, box.left - 3 * box.height)
        text = change.before[box.top : box.bottom, left : row.right]
        energy = np.square(text[:, max(box.left - left, 0) :].astype(float) - row.background).sum()
        above = change.after[: box.bottom, left : row.right]
        errors = cv2.matchTemplate(above, text, cv2.TM_SQDIFF)[:, 0]
        tops = np.flatnonzero(errors < _MATCH_ERROR * energy)
        if not len(tops) or tops[-1] == box.top:
            return bool(len(tops))
        # The same command may stand further up as well.
        lowest = tops[tops > tops[-1] - box.height / 2]
        shift = box.top - int(lowest[errors[lowest].argmin()])
        rows = np.arange(len(change.after))[self._rows] - shift
        self.states.append(State(change.time, change.after[rows.clip(min=0)]))
        self.has_scrolled = True
        return False


class EditTracker:
    def __init__(self) -> None:
        self._edits: list[Edit] = []

    def follow(self, change: Change) -> list[Edit]:
        """The edits that the next `change` finishes."""
        taken = {box for edit in self._edits for box in edit.follow(change)}
        finished = [edit for edit in self._edits if not edit.is_open]
        self._edits = [edit for edit in self._edits if edit.is_open]
        for box in change.boxes if len(change.boxes) <= _MOST_BOXES_ON_SCREEN else ():
            is_new = box not in taken and not any(edit.is_beside(box) for edit in self._edits)
            if is_new and _is_like_text(box, change):
                self._edits.append(Edit(box, change))
        return finished

    def finish(self) -> list[Edit]:
        """The edits that are still open."""
        finished, self._edits = self._edits, []
        return finished


def _above_and_below(row: Box, change: Change) -> list[Box]:
    """The boxes that may be in the same window as `row`."""
    left, right = row.left - _WINDOW_REACH * row.height, row.right + 2 * row.height
    return [box for box in change.boxes if box.left < right and left < box.right]


def _is_like_text(box: Box, change: Change) -> bool:
    if len(_above_and_below(box, change)) > _MOST_BOXES:
        return False
    if not _LOWEST_ROW_PIXELS <= box.height <= _HIGHEST_ROW_SHARE * len(change.after):
        return False
    # The outline of a field that gets the focus is hollow.
    quarter = box.height // 4
    middle = change.mask[box.top + quarter : box.bottom - quarter, box.left : box.right]
    return box.width < 4 * box.height or middle.any(axis=0).mean() > 1 / 4
