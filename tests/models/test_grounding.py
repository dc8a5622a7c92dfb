import pytest

from stepgist.models.decoding import SearchRules
from stepgist.models.faithful.evidence import Evidence
from stepgist.models.faithful.grounding import Grounding
from stepgist.models.quick.beams import BeamSearch, Continuations

LESSON = (
    "Inhale to lengthen the spine. Keep both feet flat on a soft mat, with the toes spread wide. "
    "Stay for twenty four seconds. Do not lock your knees. Look at a point on the far wall. "
    "Then exhale to fold forward, and chop the air three times."
)
cost = Grounding(LESSON).cost


@pytest.mark.parametrize(
    ("true", "false"),
    [
        ("Inhale to lengthen your spine", "Exhale to lengthen your spine"),
        ("Stay for 24 seconds", "Stay for 3 seconds"),
        ("Stay for twenty-four seconds", "Stay for 20 seconds"),
        ("Don't lock the knees", "Lock the knees"),
        ("Lengthen the spine", "Lengthen the spine of the spine"),
        ("Use a soft mat", "Use a soft towel"),
        ("Spread the toes; Fold forward", "Spread the toes forward"),
    ],
)
def test_words_that_were_said_together_are_free(true, false):
    assert cost(true) == 0 < cost(false)


def test_a_new_clause_may_move_on():
    assert 0 < cost("Inhale, then exhale") < cost("Exhale, then inhale") < cost("Inhale forward")


def test_the_start_of_a_word_gets_the_benefit_of_the_doubt():
    assert cost("Inhale to leng", is_whole=False) == cost("Exhale and chopp", is_whole=False) == 0
    assert cost("Inhale to leng") > 0
    assert cost("Inhale to fol", is_whole=False) > 0


def test_the_picture_vouches_for_a_name_and_never_for_what_is_forbidden():
    shown = ["sun salutation", "Knees", "Do Not Bounce Heels"]
    grounding = Grounding(LESSON, shown)
    assert grounding.cost("Do a sun salutation") == 0
    assert min(grounding.cost("Lock the knees"), grounding.cost("Bounce")) > 0
    assert Evidence(LESSON, shown).contradicts("Bounce the heels")


def test_a_number_of_two_words_is_one_number():
    assert Evidence(LESSON).contradicts("Stay for 20 seconds")
    assert not Evidence(LESSON).contradicts("Stay for 24 seconds")


@pytest.mark.parametrize(("toll", "chosen"), [(0.5, 7), (2, 8)])
def test_a_toll_turns_the_search_only_where_the_model_is_unsure(toll, chosen):
    rules = SearchRules(1, 9, 0, 1, early_stopping=True)
    search = BeamSearch([0], rules, end=2, toll=lambda _, token: toll * (token == 7))
    search.advance([Continuations(search.live[0], [7, 8], [-0.5, -1.5])])
    assert search.live[0].tokens == (0, chosen)
