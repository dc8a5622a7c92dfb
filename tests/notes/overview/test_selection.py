import pytest

from stepgist.notes.overview.checks import Evidence
from stepgist.notes.overview.selection import Overview, checked_overview
from stepgist.notes.pointer.pointing import Note
from stepgist.notes.seq2seq.generator import Draft

SAID = [
    "Cool the burn under running water for 20 minutes",
    "Do not use ice or break the blisters",
    "Cover the skin with cling film",
    "If you rub the wound, it gets infected",
    "Call a doctor",
]
NOTES = [
    Note("warning" if "not" in text else "step", text, range(n, n + 1), 1)
    for n, text in enumerate(SAID)
]
EVIDENCE = Evidence(f"Here is how to treat a burn. {'. '.join(SAID)}.", NOTES, ["first aid"])


@pytest.mark.parametrize(
    ("topic", "place"),
    [
        ("cooling the burn under water for 20 minutes", 0),
        ("not using ice", 1),
        ("avoiding breaking the blisters", 1),
        ("covering the skin with film", 2),
    ],
)
def test_a_topic_that_one_note_holds_cites_it(topic, place):
    assert EVIDENCE.cited(topic) == [(topic, NOTES[place])]


def test_a_completed_topic_takes_no_full_stop():
    note = Note("step", "Clean the knife with alcohol. Cut the stem", range(1), 1)
    cited = Evidence(note.text, [note]).cited("cleaning the knife")
    assert cited == [("cleaning the knife with alcohol", note)]


def test_a_topic_is_given_the_rest_of_its_clause():
    assert EVIDENCE.cited("covering the skin") == [("covering the skin with cling film", NOTES[2])]


@pytest.mark.parametrize(
    "topic",
    [
        "using ice",
        "breaking the blisters",
        "not covering the skin",
        "rubbing the wound",
        "cooling the burn for 10 minutes",
        "covering the burn with water",
        "running the burn",
        "applying butter",
        "covering the skin with",
    ],
)
def test_a_topic_that_is_reversed_misjoined_or_invented_cites_none(topic):
    assert EVIDENCE.cited(topic) == []


@pytest.mark.parametrize(
    ("said", "right", "wrong"),
    [
        (
            "Press Command D on a Mac, or Ctrl D on Windows",
            "pressing Command D on a Mac",
            "pressing Command D on Windows",
        ),
        (
            "Press Command D on a Mac or Ctrl D on Windows",
            "pressing Command D on a Mac or Ctrl D on Windows",
            "pressing Command D on a Mac or Windows",
        ),
        ("Add half the stock", "adding half the stock", "adding the stock"),
        ("Right click the layer", "right clicking the layer", "clicking the layer"),
        ("People pull the cord. Instead, grip the plug", "gripping the plug", "pulling the cord"),
    ],
)
def test_a_topic_keeps_the_words_that_decide_its_meaning(said, right, wrong):
    evidence = Evidence(said, [Note("step", said, range(1), 1)])
    assert evidence.cited(right)
    assert not evidence.cited(wrong)


@pytest.mark.parametrize(
    ("said", "topic", "is_cited"),
    [
        ("With a hot iron, you can easily rip the pads off", "ripping the pads off", False),
        ("All I did was use hot air, and the chip died", "using hot air", False),
        ("Be careful to unplug the iron", "unplugging the iron", True),
        ("Make sure you unplug the iron", "unplugging the iron", True),
        ("Before you leave, unplug the iron", "unplugging the iron", True),
        ("Hot air cracks the chip", "how hot air cracks the chip", True),
    ],
)
def test_a_warnings_hazard_is_no_topic_but_its_advice_is(said, topic, is_cited):
    evidence = Evidence(said, [Note("warning", said, range(1), 1)])
    assert bool(evidence.cited(topic)) == is_cited


def test_what_fails_gives_way_to_the_next_candidate():
    summaries = [
        "Shows how to treat a cut. Covers using ice, covering the skin, and covering the skin.",
        "Shows how to treat a burn. Covers cooling the burn and not using ice.",
    ]
    found = checked_overview(
        Draft(["Treat a cut", "Use ice", "First aid for a burn"], summaries, []), EVIDENCE
    )
    assert found.title == "Treat a burn"
    assert found.summary(60) == (
        "Shows how to treat a burn. Covers cooling the burn under running water for 20 minutes "
        "and covering the skin with cling film."
    )


def test_all_candidates_give_topics_and_a_lead_stands_in_for_a_title():
    summaries = [
        f"Shows how to treat a burn. Covers {t}." for t in ("covering the skin", "not using ice")
    ]
    found = checked_overview(Draft(["Treat a cut"], summaries, []), EVIDENCE)
    assert (found.title, found.lead) == ("Treat a burn", "Shows how to treat a burn.")
    assert list(found.topics) == ["not using ice", "covering the skin with cling film"]


def test_nothing_is_told_where_no_candidate_holds():
    draft = Draft(["Make pizza"], ["Shows how to make pizza. Covers kneading dough."], [])
    found = checked_overview(draft, EVIDENCE)
    assert (found.title, found.summary(60)) == ("", "")


def test_a_summary_keeps_to_its_length_by_whole_topics():
    overview = Overview(
        "", "Explains burns.", {"cooling the burn under running water": NOTES[0], "ice": NOTES[1]}
    )
    assert overview.summary(8) == "Explains burns. Covers ice."


def test_a_title_holds_no_clipped_word():
    evidence = Evidence("You can charge your phone while cutting the cable.", [])
    assert evidence.supports("Charge your phone")
    assert evidence.supports("Cut the cable")
    assert not evidence.supports("Charg your phone")


def test_a_title_starts_with_a_capital():
    assert checked_overview(Draft(["treat a burn"], [""], []), EVIDENCE).title == "Treat a burn"
