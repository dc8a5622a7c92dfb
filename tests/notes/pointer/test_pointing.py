import numpy as np
import pytest

from stepgist.notes.pointer.needs import needs_of
from stepgist.notes.pointer.pointing import PointedSpeech
from stepgist.notes.pointer.tagger import KINDS, MARKS, RATINGS, TAG_SIZES, Tags
from stepgist.results import Segment, Transcript
from stepgist.transcripts.lines import words_of

CHAT = ("Thanks for coming along to my little channel today, dear friends.", "point", 0)


def pointed(*lines, needs=(), stop=0.7, as_cues=False):
    """Speech that a pointer tagged as told: each line is (text, kind, probability)."""
    rows = [(word, line, n) for line in lines for n, word in enumerate(line[0].split())]
    tags = Tags(*(np.zeros((len(rows), size)) for size in TAG_SIZES))
    for place, (word, (text, kind, probability), number) in enumerate(rows):
        tags.kinds[place, [0, KINDS.index(kind)]] = 1 - probability, probability
        tags.kept[place] = 1 - probability, probability
        tags.ratings[place, [0, RATINGS.index("good")]] = 1 - probability, probability
        tags.firsts[place, int(number == 0)] = 1
        is_need = word.strip(".,") in needs
        tags.needs[place, is_need + (is_need and rows[place - 1][0] in needs)] = 1
        ends = stop * (number + 1 == len(text.split()))
        tags.marks[place, [MARKS.index(""), MARKS.index(".")]] = 1 - ends, ends
    cues = [Segment(start=n, end=n + 1, text=line[0]) for n, line in enumerate(lines)]
    transcript = Transcript(text=" ".join(cue.text for cue in cues), segments=cues * as_cues)
    return PointedSpeech(words_of(transcript), tags)


def texts(speech, length="normal"):
    return [note.text for note in speech.notes(length)]


def test_a_note_quotes_its_line_and_has_its_kind():
    speech = pointed(
        CHAT,
        ("So, you want to sand the old wood first.", "step", 0.9),
        ("Primer seals the grain of the wood.", "point", 0.9),
        ("The solvent fumes can make you dizzy.", "warning", 0.9),
    )
    assert [(note.kind, note.text, note.words) for note in speech.notes()] == [
        ("step", "Sand the old wood first", range(11, 20)),
        ("point", "Primer seals the grain of the wood", range(20, 27)),
        ("warning", "The solvent fumes can make you dizzy", range(27, 34)),
    ]


def test_a_clause_of_chat_is_cut_from_a_sentence_that_runs_on():
    speech = pointed(
        ("My uncle gave me this lovely brush,", "point", 0),
        ("so dip the bristles in water.", "step", 0.9),
    )
    assert texts(speech) == ["Dip the bristles in water"]


@pytest.mark.parametrize(
    ("head", "tail", "chosen"),
    [
        ("If the paint has dried,", "scrape the old coat off.", 1),
        ("It is not wise to", "scrape the old coat off.", 1),
        ("The common mistake is this,", "scrape the old coat off.", 1),
        ("Scrape the old coat off", "unless it holds any lead.", 0),
        ("Scrape the old coat off", "for about ten more minutes.", 0),
        ("Scrape the old coat off,", "but leave the primer alone.", 0),
    ],
)
def test_a_condition_a_negation_or_an_amount_stays_with_what_it_governs(head, tail, chosen):
    speech = pointed(CHAT, (head, "step", 0.9 * (chosen == 0)), (tail, "step", 0.9 * chosen), CHAT)
    assert texts(speech) == [f"{head} {tail[:-1]}"]


@pytest.mark.parametrize(
    ("first", "second", "chosen"),
    [
        ("Next we hide the selected bricks.", "To do this, hold Alt and click the mask.", 1),
        ("Here are the two blend sliders.", "These hide the dark parts of a layer.", 1),
        ("Many people make one mistake.", "Stretch away from the pain.", 1),
        ("When the paint seems dry.", "Scrape the old coat off.", 0),
    ],
)
def test_a_sentence_that_leans_on_its_neighbour_is_quoted_with_it(first, second, chosen):
    lines = (first, "step", 0.9 * (chosen == 0)), (second, "step", 0.9 * chosen)
    [note] = pointed(CHAT, *lines, CHAT).notes()
    assert note.words == range(11, 11 + len(f"{first} {second}".split()))


@pytest.mark.parametrize("verdict", ["Don't do that.", "Never do that, it splits."])
def test_a_step_that_the_speaker_disowns_is_never_quoted_alone(verdict):
    [note] = pointed(
        CHAT, ("Hammer the screw into the plank.", "step", 0.9), (verdict, "point", 0)
    ).notes()
    assert note.text == f"Hammer the screw into the plank. {verdict[:-1]}"


def test_a_sentence_without_end_is_cut_and_its_condition_has_a_reach():
    steps = [(f"sand plank number {n} until smooth", "step", 0.9) for n in range(40)]
    speech = pointed(CHAT, CHAT, ("If you are ready,", "step", 0.9), *steps, CHAT, stop=0.9)
    assert len(speech.notes()) > 20
    assert max(len(note.words) for note in speech.notes()) < 40


def test_raw_captions_get_sentences():
    chat = ("hello and welcome back to the channel " * 6, "point", 0)
    steps = ("sand the old wood first", "wipe off all the dust")
    speech = pointed(chat, *((step, "step", 0.9) for step in steps), chat, stop=0.9)
    assert texts(speech) == ["Sand the old wood first", "Wipe off all the dust"]


def test_a_step_that_recurs_stays_and_a_point_is_told_once():
    fold, chill = ("Fold the dough in three.", "step", 0.9), ("Chill the dough well.", "step", 0.9)
    point = ("Cold butter makes the layers.", "point", 0.9)
    notes = texts(pointed(point, fold, fold, chill, fold, point))
    assert notes == [line[0][:-1] for line in (point, fold, chill, fold)]


def test_every_length_keeps_the_warnings():
    steps = [(f"Sand plank number {n} smooth.", "step", n / 20) for n in range(20)]
    warnings = [
        ("The fumes can make you dizzy.", "warning", 0.45),
        ("Do not use a flame.", "step", 0),
    ]
    speech = pointed(*steps, *warnings)
    short, normal, long = (speech.notes(length) for length in ("short", "normal", "long"))
    assert len(short) < len(normal) < len(long)
    for notes in (short, normal, long):
        told = [note.text for note in notes if note.kind == "warning"]
        assert told == ["The fumes can make you dizzy", "Do not use a flame"]


def test_chat_gives_no_notes():
    assert texts(pointed(CHAT, CHAT)) == texts(pointed()) == []


def test_needs_are_listed_once_and_never_what_is_advised_against():
    lines = ("Warm the oil.", "Add some olive oil and salt.", "Do not use butter.", "More salt.")
    speech = pointed(
        *((line, "step", 1) for line in lines), needs={"olive", "oil", "salt", "butter"}
    )
    assert needs_of(speech) == ["olive oil", "salt"]


def test_a_cue_without_its_full_stop_still_ends_a_sentence():
    speech = pointed(
        ("Type the long name and press enter", "step", 0.9),
        ("Type the password of the server and type it slowly.", "step", 0.9),
    )
    assert texts(speech) == [
        "Type the long name and press enter",
        "Type the password of the server and type it slowly",
    ]


def cued(*cues, stop):
    return texts(pointed(*((cue, "step", 0.9) for cue in cues), stop=stop, as_cues=True))


def test_a_capital_that_starts_a_cue_starts_a_sentence():
    cues = "Type the long name", "and press enter", "Again, clear the whole screen."
    assert cued(*cues, stop=0) == ["Type the long name and press enter", "Clear the whole screen"]


@pytest.mark.parametrize("last", ["Photoshop from the dock.", "I showed you earlier."])
def test_a_name_or_i_that_starts_a_cue_does_not(last):
    cues = "Save the file", "and open the program", last
    assert cued(*cues, stop=0.01) == [" ".join(cues).rstrip(".")]


def test_capitals_show_nothing_where_every_cue_has_one():
    cues = "Put the pan", "In the oven", "While it is dry."
    assert cued(*cues, stop=0.1) == ["Put the pan In the oven While it is dry"]
