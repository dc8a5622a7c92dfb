"""What ClipSum reads of a lesson or a chapter: its opening, its keywords and its surest notes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from stepgist.notes.pointer.pointing import Note
from stepgist.notes.pointer.tagger import bare
from stepgist.notes.seq2seq.codec import Codec, Source
from stepgist.results import Frames
from stepgist.transcripts.words import terms

# Speakers mostly name their subject within these.
_OPENING_WORDS = 50
_KEYWORDS = 6
COMMON_TERMS = frozenset(
    terms(
        """actually add back basically bit come down first good here kind little look lot make
        more need next nice out over put say see sort start sure take thing think time two up use
        way work something other much off maybe still even around through"""
    )
)


@dataclass(frozen=True)
class Digest:
    """`notes` are those that `source` holds, and `source.speech` is all that was said."""

    source: Source
    notes: Sequence[Note]


def digest_of(
    words: Sequence[str], notes: Sequence[Note], frames: Frames | None, codec: Codec
) -> Digest:
    opening = codec.excerpt(" ".join(words[:_OPENING_WORDS]), codec.window // 3)
    head = f"{opening}\nKeywords: {', '.join(_keywords(words))}.\nNotes:"
    room, fitting = codec.window - codec.count(head), []
    for note in sorted(notes, key=lambda note: -note.score):
        if (size := codec.count(_listed([note]))) <= room:
            fitting.append(note)
            room -= size
    fitting.sort(key=lambda note: note.words.start)
    return Digest(Source(head + _listed(fitting), frames, speech=" ".join(words)), fitting)


def _listed(notes: Sequence[Note]) -> str:
    return "".join(f" {note.text}." for note in notes)


def _keywords(words: Sequence[str]) -> list[str]:
    """The words of content that are said most, each in the form that came first."""
    forms: dict[str, str] = {}
    counts: Counter[str] = Counter()
    for word in map(bare, words):
        if len(stems := terms(word)) == 1 and stems[0] not in COMMON_TERMS and len(word) > 2:
            forms.setdefault(stems[0], word)
            counts[stems[0]] += 1
    return [forms[term] for term, count in counts.most_common(_KEYWORDS) if count > 1]
