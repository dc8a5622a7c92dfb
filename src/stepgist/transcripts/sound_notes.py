"""Takes out the notes that captions make of sounds, and leaves other words in brackets."""

import re

_BRACKETS = re.compile(r"(?<![\w\])])(?:\[([^\[\]]{1,50})\]|\(([^()]{1,50})\))(?![\w(])")
_LYRICS = re.compile(r"[♪♫]+[^♪♫]*[♪♫]*")
_SOUND = re.compile(
    r"applause|blank_audio|chatter|crosstalk|foreign|inaudible|indistinct|instrumental|laughter"
    r"|music|musique|música|musik|no audio|no speech|noises?|silence|static|unintelligible|_+"
    r"|sound effects?|clears throat|clearing throat|speak(?:s|ing)(?: in)?(?: a)?(?: \w+)? language"
    r"|(?:bark|beep|buzz|cheer|chirp|clank|clatter|click|cough|creak|gasp|groan|grunt|knock|laugh"
    r"|ring|scream|sigh|sing|sniff|thud|whisper|whoosh)(?:s|es|ing)"
    r"|(?:chim|chuckl|exhal|giggl|inhal|rustl|sizzl|sneez|whistl)(?:es|ing)"
    r"|claps|clapping|humming|typing|whirs|whirring|beep|bleep|cough|laugh|sigh"
    r"|music (?:continues|ends|fades(?: out)?|playing|plays|starts|stops)"
)
# In round brackets this may be the speaker's own: "it spins freely (no grinding sounds)".
_DESCRIBED_SOUND = re.compile(r"ing sounds?\]$", re.IGNORECASE)
# These make a sentence of it: "(turn the music off)", "(stop if it beeps)".
_SENTENCE_WORDS = frozenset(
    "add avoid do don't for if is it keep never not stop the two until use when while without "
    "you your".split()
)
# These make a button of it: "click [Music]".
_BUTTON_WORDS = ("choose ", "click ", "click on ", "open ", "press ", "select ", "tap ")
_MOST_WORDS = 4


def without_sound_notes(line: str) -> str:
    """A note that is not known as a sound stays: "[Enter]", or a warning in brackets."""
    line = _BRACKETS.sub(lambda note: " " if _is_sound(note) else note[0], line)
    return " ".join(_LYRICS.sub(" ", line).split())


def _is_sound(note: re.Match[str]) -> bool:
    words = (note[1] or note[2]).lower().strip(" .♪♫").split()
    before = note.string[max(note.start() - 10, 0) : note.start()].lower()
    if before.endswith(_BUTTON_WORDS) or _SENTENCE_WORDS.intersection(words):
        return False
    if not words:
        return "♪" in note[0] or "♫" in note[0]
    # The sound comes last: "upbeat music", "dog barking".
    endings = (" ".join(words[start:]) for start in range(len(words)))
    is_sound = any(map(_SOUND.fullmatch, endings)) or bool(_DESCRIBED_SOUND.search(note[0]))
    return len(words) <= _MOST_WORDS and is_sound
