import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stepgist.notes.grammar import CONDITION, NEGATION, forbids
from stepgist.notes.pointer.tidying import tidy


@pytest.mark.parametrize(
    ("spoken", "note"),
    [
        ("So, um, you're going to want to fold it twice.", "Fold it twice"),
        ("And now what we're going to do is add 2 cups of flour, okay?", "Add 2 cups of flour"),
        ("I'm going to go ahead and kind of press my thumb down.", "Press your thumb down"),
        ("If it is dry, you want to sand it.", "If it is dry, sand it"),
        (
            "Okay, let's open the the menu and then we'll click Save.",
            "Open the menu and then click Save",
        ),
        (
            "You don't want to touch it, you know, while it's hot.",
            "You don't want to touch it while it's hot",
        ),
        ("You never want to cut towards your hand.", "Never cut towards your hand"),
        ("Fold it over like so, and there you have it!", "Fold it over"),
        ("ls lists the files.", "ls lists the files"),
    ],
)
def test_filler_goes_and_an_intention_becomes_an_instruction(spoken, note):
    assert tidy(spoken, "step") == note


@pytest.mark.parametrize(
    "spoken",
    [
        "If it is dry and you want to paint it, wait a day",
        "If you push hard, you're going to bend the blade",
        "You're going to cut yourself that way",
        "I'm going to hold it the wrong way",
        "I'm not going to add salt",
        "You're going to see bubbles",
        "You put in more and it burns",
        "I'm going to pull it towards me",
        "Some think that you want to pull, and you need to press",
        "Fold, fold, fold and chill",
        "Type ls minus minus all",
        "Right click the kind of file that you need",
        "So long as it is wet, keep stirring",
        "Now that it is cool, slice it",
        "Well water needs a filter",
        "Use a 5 um filter",
        "Do not just pull it like so",
        "Add just enough water",
        "Add two drops and that's it",
        "Open Settings and there you go to Privacy",
    ],
)
def test_what_an_edit_could_change_stays_as_it_was_said(spoken):
    assert tidy(f"{spoken}.", "step") == spoken


def test_a_point_never_becomes_an_instruction():
    assert (
        tidy("So we're going to divide both sides.", "point") == "We're going to divide both sides"
    )


PHRASES = (
    "so|and then|um,|you know,|I mean,|you want to|you don't want to|we're going to|if it is wet,"
    "|never|not|add|cut|fold|2 cups|two|for 10 minutes|until it is brown|the|it|kind of|okay?"
    "|go ahead and|what you want to do is|unless|without|just|actually|let's|like so"
).split("|")


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PHRASES), max_size=9), st.sampled_from(["step", "warning", "point"])
)
def test_no_amount_condition_or_negation_is_lost_and_no_word_is_added(phrases, kind):
    spoken = " ".join(phrases)
    note = tidy(spoken, kind).lower()
    for pattern in (NEGATION, CONDITION, re.compile(r"\d+|two")):
        assert set(pattern.findall(note)) == set(pattern.findall(spoken))
    said = iter(re.findall(r"\w+", spoken.lower()))
    assert all(word in said for word in re.findall(r"\w+", note))


@pytest.mark.parametrize(
    ("spoken", "is_forbidden"),
    [
        ("Do not use ice.", True),
        ("Cool it, but don’t burst blisters.", True),
        ("You should never mix them.", True),
        ("Don't forget to stir.", False),
        ("Don't worry about it.", False),
        ("I don't use ice.", False),
    ],
)
def test_what_counts_as_a_prohibition(spoken, is_forbidden):
    assert forbids(spoken) == is_forbidden
