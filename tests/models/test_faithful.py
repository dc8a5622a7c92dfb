from fractions import Fraction

import pytest
from builders import SPEECH, tiny_model
from hypothesis import given
from hypothesis import strategies as st

from stepgist.models.codec import Source
from stepgist.models.faithful import numbers
from stepgist.models.faithful.choosing import steps_of, summary_of, title_of
from stepgist.models.faithful.evidence import Evidence

BURN = Evidence(
    "Cool the burn under running water for ten minutes. Do not use ice. Then cover it with cling "
    "film. Never burst any blisters. Don't forget to take off any rings. I don't like creams. "
    "If it is deep, don't remove the clothing."
)


@pytest.mark.parametrize(
    ("said", "value"),
    [
        ("twenty five", 25),
        ("three fifty", 350),
        ("one hundred and eighty", 180),
        ("a dozen", 12),
        ("three quarters", "3/4"),
        ("two and a half", "2.5"),
        ("two point five", "2.5"),
        ("1½", "1/2"),
        ("1,500", 1500),
        ("the fifth fret", 5),
    ],
)
def test_a_number_is_given_however_it_is_written(said, value):
    assert Fraction(value) in numbers.given(f"Use {said} here")
    assert 7 not in numbers.given(f"Use {said} here")


@pytest.mark.parametrize(
    ("text", "contradicts"),
    [
        ("Cool the burn for 10 minutes", False),
        ("Cool the burn for 20 minutes", True),
        ("Cool the burn for 10 hours", True),
        ("Cover it with Saran film", True),
        ("Apply ice to the burn", True),
        ("Burst the blisters", True),
        ("Cool it without ice", False),
        ("Avoid creams, ice and butter", False),
        ("Keep ice away from it", False),
        ("Take off any rings", False),
        ("Do not cover it with cling film", True),
    ],
)
def test_contradictions(text, contradicts):
    assert BURN.contradicts(text) == contradicts


def test_another_verb_does_not_get_round_a_warning():
    evidence = Evidence("Find the pink part. Trim the tip. Be careful not to cut the pink part.")
    assert evidence.contradicts("Trim the pink part")
    assert not evidence.contradicts("Find the pink part")


@pytest.mark.parametrize(
    ("said", "contradicts"),
    [
        ("We were careful that we didn't bury the roots.", True),
        ("You wouldn't want to bury the roots.", True),
        ("If you don't bury the roots, they dry out.", False),
        ("We didn't bury the roots last time. Today we bury the roots.", False),
    ],
)
def test_a_warning_need_not_be_an_order(said, contradicts):
    evidence = Evidence(f"Here is the plant. {said}")
    assert evidence.contradicts("Plant it by burying the roots") == contradicts


@pytest.mark.parametrize(
    ("said", "contradicts"),
    [("1/4", True), ("1 1/4", False), ("1¼", False), ("one in a quarter", False)],
)
def test_a_mixed_number_is_one_amount(said, contradicts):
    evidence = Evidence(f"Add 1 egg, and then {said} cups of milk.")
    assert evidence.contradicts("Add 1 1/4 cups of milk") == contradicts


def test_an_ending_that_nobody_told_is_cut_off():
    evidence = Evidence("Mince the garlic and the onion, and mix them with the shrimp.")
    told = "Mince the garlic and onion and mix them with shrimp"
    assert summary_of([f"{told}, then fry them in oil."], evidence) == f"{told}."
    assert summary_of([f"{told}, then serve."], evidence) == f"{told}, then serve."


def test_half_of_a_dishs_name_is_no_subject():
    evidence = Evidence("The egg is fried in the wok.")
    written = "Make fried rice by frying the egg in a wok."
    assert summary_of([written], evidence) == "Make it by frying the egg in a wok."


def test_a_sound_candidate_wins_and_a_fault_is_cut_off():
    sound, wrong = "Cool the burn with water.", "Cool the burn with ice."
    assert summary_of([wrong, sound], BURN) == sound
    assert summary_of([f"{sound} Wait 3 days."], BURN) == sound
    start = "Cool the burn under running water for 10 minutes"
    assert summary_of([f"{start}, then burst the blisters."], BURN) == f"{start}."
    assert summary_of(["Cool the burn for 5 minutes."], BURN) == BURN.sentences[0]


def test_a_dish_that_nobody_named_is_left_out():
    evidence = Evidence("Salt the chicken and roast it.")
    summary = summary_of(["Make chicken parmesan by roasting it."], evidence)
    assert summary == "Make chicken by roasting it."
    assert title_of(["Make chicken parmesan"], summary, evidence) == "Make chicken"
    assert title_of(["Make stew", "Cook chicken"], summary, evidence) == "Cook chicken"
    summary = summary_of(["Make stew by roasting chicken."], evidence)
    assert (summary, title_of(["Make stew"], summary, evidence)) == (
        "Make it by roasting chicken.",
        "",
    )


def test_steps_are_mended_and_keep_the_speakers_warnings():
    written = (
        "Cool the burn for 20 minutes; Visit a pharmacy; Cover it with film; "
        "Cover it with the film; Do not burst blisters; Take off the"
    )
    assert steps_of([written], BURN) == [
        "Cool the burn under running water for ten minutes",
        "Do not use ice",
        "Cover it with film",
        "Do not burst blisters",
        "Don't forget to take off any rings",
        "If it is deep, don't remove the clothing",
    ]


PIECES = ["do not", "never", "ice", "use", "1/2", "ten", "half", "Make", "by", ".", ",", ";", "½"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=14).map(" ".join)


@given(TEXTS, TEXTS)
def test_no_text_leaves_a_number_that_was_not_given(said, written):
    evidence = Evidence(said)
    summary = summary_of([written], evidence)
    for text in (summary, title_of([written], summary, evidence), *steps_of([written], evidence)):
        assert numbers.stated(text) <= numbers.given(said)


def test_the_setting_checks_every_beam(backbones):
    model = tiny_model("clipsum", backbones, decoding__faithful=True)
    [found] = model.search([Source(SPEECH)], {"summary": model._rules("summary")})
    assert len({tuple(tokens) for tokens in found["summary"]}) == 2
    texts = ["Sand it 9 times.", "Sand it."]
    model.search = lambda *_: [{"summary": [model.codec.tokenizer.encode(t) for t in texts]}]
    assert model.write([Source(SPEECH)])[0].summary == "Sand it."


@pytest.mark.parametrize(
    ("shown", "told"),
    [([], "Sand the old wood first."), (["dumplings"], "Make dumplings.")],
)
def test_a_method_that_nobody_told_is_not_in_the_summary(shown, told):
    evidence = Evidence("Hello there. Sand the old wood first.", shown)
    written = "Make dumplings by sanding wood, kneading dough, boiling water and frying pork."
    assert summary_of([written], evidence) == told
