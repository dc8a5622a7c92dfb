import pytest

from stepgist.notes.overview.checks import Evidence
from stepgist.notes.overview.headings import chapter_overview
from stepgist.notes.pointer.pointing import Note
from stepgist.notes.seq2seq.generator import Draft

SAID = [
    "Spread flux over the pads",
    "Check each solder joint under a stereo microscope",
    "Clean the board when every solder joint is shiny",
]


def heading(title, lead="", notes=3):
    noted = [Note("step", text, range(n, n + 1), 1) for n, text in enumerate(SAID[:notes])]
    found = chapter_overview(Draft([title], [lead], []), Evidence(". ".join(SAID), noted))
    return found.title, found.summary(60)


def test_a_task_that_the_speaker_names_stays():
    lead = "Shows how to clean the board."
    assert heading("Clean the board", lead) == ("Clean the board", lead)


@pytest.mark.parametrize("verb", ["Clean", "Cleaning", "How to clean"])
def test_a_task_made_of_words_said_apart_gives_way_to_its_thing(verb):
    lead = "Shows how to clean a stereo microscope. Covers spreading flux over the pads."
    assert heading(f"{verb} a stereo microscope", lead) == (
        "Stereo microscope",
        "Covers spreading flux over the pads.",
    )


def test_an_aside_with_few_notes_teaches_no_task():
    assert heading("Clean the board", "Shows how to clean the board.", notes=1) == ("Board", "")


def test_a_subject_needs_notes_or_the_speakers_own_wording():
    assert heading("Flux on a solder joint") == ("Flux on a solder joint", "")
    assert heading("Flux over the pads", notes=0) == ("Flux over the pads", "")
    assert heading("Flux on a solder joint", notes=0) == ("Solder joint", "")


def test_two_key_phrases_are_joined_and_an_unspoken_one_is_left_out():
    title, _ = heading("A stereo microscope for a solder joint in a laptop", notes=0)
    assert title == "Solder joint and stereo microscope"
    assert heading("Make pizza", "Shows how to make pizza.") == ("", "")
