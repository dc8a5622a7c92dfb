"""Runs many beam searches through the decoder's graph at once.

A step's time goes into reading the weights, so all searches of all sources share it.
A source's beams also share one pool of past keys and values, in which each sees only its own
slots. Nothing is copied when beams change places.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from stepgist.runtime.beam_search import Beam, BeamSearch, Continuations
from stepgist.runtime.onnx import Graph

_SLOTS_AT_A_TIME = 32


class _Reading(NamedTuple):
    """A beam whose unread tokens are in `columns` of its source's row."""

    search: BeamSearch
    beam: Beam
    columns: range


def decode(
    graph: Graph, sources: Mapping[str, np.ndarray], searches: Sequence[Sequence[BeamSearch]]
) -> None:
    """Finish each source's searches.

    Args:
        graph: Built around a `DecodingStep`.
        sources: Its other inputs, with a row for each source. They are overwritten.
        searches: Those of each source.
    """
    memory = _Memory(sources)
    while rows := [row for row, group in enumerate(searches) if any(s.live for s in group)]:
        if len(rows) < len(searches):
            memory.keep(rows)
            searches = [searches[row] for row in rows]
        readings = [_readings(group) for group in searches]
        free = memory.free_slots(readings)
        inputs = _inputs(readings, memory.slots) | memory.inputs()
        scores, tokens, keys, values, *attention = graph(inputs)
        for row, beams in enumerate(readings):
            memory.write(row, free[row], keys, values)
            following: dict[BeamSearch, list[Continuations]] = {}
            for search, beam, columns in beams:
                read = beam._replace(slots=(*beam.slots, *free[row][columns.start : columns.stop]))
                if attention:
                    seen = attention[0][row, columns[-1]].copy()
                    read = read._replace(attention=(*read.attention, seen))
                likeliest = (part[row, columns[-1]].tolist() for part in (tokens, scores))
                following.setdefault(search, []).append(Continuations(read, *likeliest))
            for search, continuations in following.items():
                search.advance(continuations)


def _readings(searches: Sequence[BeamSearch]) -> list[_Reading]:
    readings, column = [], 0
    for search in searches:
        for beam in search.live:
            unread = len(beam.tokens) - len(beam.slots)
            readings.append(_Reading(search, beam, range(column, column + unread)))
            column += unread
    return readings


def _inputs(readings: Sequence[Sequence[_Reading]], slots: int) -> dict[str, np.ndarray]:
    width = max(beams[-1].columns.stop for beams in readings)
    tokens, positions = np.zeros((2, len(readings), width), np.int64)
    visible = np.zeros((len(readings), width, slots + width), bool)
    for row, beams in enumerate(readings):
        for _, beam, columns in beams:
            seen = [*beam.slots, *(slots + column for column in columns)]
            for position, column in enumerate(columns, len(beam.slots)):
                tokens[row, column], positions[row, column] = beam.tokens[position], position
                visible[row, column, seen[: position + 1]] = True
    needed = max(reading.search.needed(reading.beam) for beams in readings for reading in beams)
    places = np.zeros(needed, np.float32)
    return {"tokens": tokens, "positions": positions, "visible": visible, "places": places}


class _Memory:
    """Keys and values as (layers, sources, heads, ...), with keys transposed."""

    def __init__(self, sources: Mapping[str, np.ndarray]) -> None:
        self._sources = dict(sources)
        layers = sum(name.startswith("source_keys_") for name in sources)
        rows, heads, width, _ = sources["source_keys_0"].shape
        self._keys = np.zeros((layers, rows, heads, width, _SLOTS_AT_A_TIME), np.float32)
        self._values = np.zeros((layers, rows, heads, _SLOTS_AT_A_TIME, width), np.float32)

    @property
    def slots(self) -> int:
        return int(self._keys.shape[-1])

    def keep(self, rows: list[int]) -> None:
        """Moves the rows up in place, since a copy would be the process's peak of memory."""
        for array in self.inputs().values():
            for place, row in enumerate(rows):
                if place != row:
                    array[place] = array[row]
        self._keys, self._values = self._keys[:, : len(rows)], self._values[:, : len(rows)]
        self._sources = {name: array[: len(rows)] for name, array in self._sources.items()}

    def free_slots(self, readings: Sequence[Sequence[_Reading]]) -> list[list[int]]:
        """For each source, a slot for each unread token, which no live beam looks back on."""
        taken = [{slot for reading in beams for slot in reading.beam.slots} for beams in readings]
        counts = [beams[-1].columns.stop for beams in readings]
        while any(len(t) + count > self.slots for t, count in zip(taken, counts, strict=True)):
            same, more = (0, 0), (0, _SLOTS_AT_A_TIME)
            self._keys = np.pad(self._keys, [same, same, same, same, more])
            self._values = np.pad(self._values, [same, same, same, more, same])
        return [
            [slot for slot in range(self.slots) if slot not in used][:count]
            for used, count in zip(taken, counts, strict=True)
        ]

    def write(self, row: int, slots: list[int], keys: np.ndarray, values: np.ndarray) -> None:
        self._keys[:, row][..., slots] = keys[:, row, :, : len(slots)].mT
        self._values[:, row][:, :, slots] = values[:, row, :, : len(slots)]

    def inputs(self) -> dict[str, np.ndarray]:
        keys = {f"past_keys_{number}": layer for number, layer in enumerate(self._keys)}
        values = {f"past_values_{number}": layer for number, layer in enumerate(self._values)}
        return self._sources | keys | values
