"""The served writer against a mock server. A stand-in for the pointer quotes the lines in KINDS."""

import json
import re
from types import SimpleNamespace

import numpy as np
import pytest
from builders import timed
from chat_server import chat_server, completion, drop

from stepgist.notes.lesson import Lesson, Notes
from stepgist.notes.pointer.pointing import Note
from stepgist.notes.writers.served import script
from stepgist.notes.writers.served.overview import checked_title
from stepgist.notes.writers.served.writer import ServedWriter
from stepgist.results import Chapter, ChapterMark, Frames, Segment, Transcript
from stepgist.runtime import chat
from stepgist.runtime.chat import ChatClient
from stepgist.transcripts.lines import segment_of, sentence_ranges

KINDS = {
    "Hello, today we paint a fence.": None,
    "So we sand the old wood for ten minutes.": "step",
    "Then we wipe off the dust with a cloth.": "step",
    "Never use bleach on the boards.": "warning",
    "Stand on the top rung and the ladder tips.": "warning",
}
QUOTES = [line.rstrip(".") for line, kind in KINDS.items() if kind]
GOOD = [
    {"lines": [2], "kind": "step", "text": "Sand the wood for 10 minutes"},
    {"lines": [3], "kind": "step", "text": "Wipe off the dust"},
    {"lines": [4], "kind": "warning", "text": "Don't use bleach on the boards"},
]
TEXTS = [*(note["text"] for note in GOOD), QUOTES[3]]
SUMMARY = "Paint a fence by sanding the wood for 10 minutes and wiping off the dust."
OVERVIEW = {"title": "Paint a fence", "summary": SUMMARY}
CUES, STARTS = timed(*KINDS)
LESSON = Lesson(Transcript.from_segments("file", CUES), duration=CUES[-1].end)


def pointed_speech(words, tags):
    lines = sentence_ranges([word.text for word in words])
    texts = [segment_of(words, line).text for line in lines]
    notes = [
        Note(KINDS[text], text.rstrip("."), line, 0)
        for text, line in zip(texts, lines, strict=True)
        if KINDS[text]
    ]
    warnings = [note for note in notes if note.kind == "warning"]
    turns = np.zeros(len(lines))
    return SimpleNamespace(
        lines=lines, turns=turns, notes=lambda n: warnings if n == "short" else notes
    )


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(chat, "_WAITS", (0, 0))
    monkeypatch.setattr(script, "PointedSpeech", pointed_speech)
    monkeypatch.setattr(script, "needs_of", lambda speech: ["a cloth"])
    with chat_server(lambda asked: OVERVIEW) as server:
        yield server


@pytest.fixture
def write(server):
    chapters = [Chapter(start=0, end=1, title="Built-in", summary="Built-in.")] * 2
    notes = Notes("Built-in", "Built-in.", chapters=chapters)
    built_in = SimpleNamespace(summarize_batch=lambda lessons: [notes])

    def write(*replies, lesson=LESSON, language=None):
        server.script = list(replies)
        client = ChatClient(server.address, "big")
        writer = ServedWriter(
            client, lambda: len, lambda: built_in, lambda _: None, "normal", language
        )
        return writer.summarize_batch([lesson])[0]

    return write


def texts_of(notes):
    return [step.text for step in notes.steps]


def test_true_notes_stay_and_a_skipped_warning_is_put_back(write):
    notes = write({"notes": GOOD, "needs": ["cloth", "bleach", "a ladder of 3 m"]})
    assert texts_of(notes) == TEXTS
    assert [step.kind for step in notes.steps] == ["step", "step", "warning", "warning"]
    assert [step.evidence for step in notes.steps] == list(KINDS)[1:]
    assert [step.start for step in notes.steps] == pytest.approx(STARTS[1:], abs=0.01)
    assert (notes.title, notes.summary, notes.needs) == ("Paint a fence", SUMMARY, ["cloth"])
    [warning] = notes.warnings
    assert re.match(r"0 of the writer's 3 notes.*put back: 1\.", warning.message)


@pytest.mark.parametrize(
    ("place", "change"),
    [
        (0, {"text": "Sand the wood for 20 minutes"}),
        (0, {"text": "Sand the wood with a Bosch sander"}),
        (0, {"lines": [5]}),
        (0, {"lines": [99]}),
        (0, {"lines": "two"}),
        (2, {"text": "Use bleach on the boards", "kind": "step"}),
        (2, {"text": "Never use bleach"}),
    ],
)
def test_a_note_that_fails_gives_way_to_the_speaker(write, place, change):
    drafts = [note | change if n == place else note for n, note in enumerate(GOOD)]
    notes = write({"notes": drafts})
    assert texts_of(notes) == [*TEXTS[:place], QUOTES[place], *TEXTS[place + 1 :]]
    assert notes.warnings[0].message.startswith("1 of the writer's 3 notes failed")


@pytest.mark.parametrize("kind", ["step", "warning", "point"])
def test_no_order_is_made_of_a_warning_without_a_negation(write, kind):
    order = {"lines": [5], "kind": kind, "text": "Stand on the top rung"}
    assert texts_of(write({"notes": [*GOOD, order]})) == TEXTS


def test_nor_is_it_in_a_title_or_a_summary(write):
    order = "Stand on the top rung"
    notes = write({"notes": GOOD}, {"title": order, "summary": f"{SUMMARY} {order}."})
    assert (notes.title, notes.summary) == ("Built-in", SUMMARY)


def test_a_citation_that_is_off_by_a_line_is_mended(write):
    step = write({"notes": [GOOD[0] | {"lines": [3]}]}).steps[0]
    assert (step.text, step.evidence) == (TEXTS[0], list(KINDS)[1])


@pytest.mark.parametrize(
    "wrapping",
    [
        '<think>{{"notes": []}}</think>{}',
        'Say {{"text": "99"}}?</think>{}',
        "Here:\n```json\n{}\n```",
    ],
)
def test_thinking_aloud_and_a_dropped_connection_change_nothing(write, wrapping):
    assert texts_of(write(drop, wrapping.format(json.dumps({"notes": GOOD})))) == TEXTS


def test_reasoning_that_uses_up_the_tokens_gets_more(write, server):
    assert texts_of(write(completion("Let me see", "length"), {"notes": GOOD})) == TEXTS
    assert server.requests[1].body["max_tokens"] > server.requests[0].body["max_tokens"]


def test_a_cut_answer_keeps_only_its_whole_notes(write):
    cut = json.dumps({"notes": GOOD}).partition(" the dust")[0]
    notes = write(completion(cut, "length"))
    assert texts_of(notes) == [TEXTS[0], *QUOTES[1:]]
    assert "writer-incomplete" in [warning.code for warning in notes.warnings]


@pytest.mark.parametrize(
    "answer", ["Sand it for 99 minutes.", "", '{"notes": [1, {"text": 2}]}', "{]"]
)
def test_an_unreadable_answer_leaves_the_speakers_words(write, answer):
    notes = write(answer, answer)
    assert (texts_of(notes), notes.needs, notes.title) == (QUOTES, ["a cloth"], "Built-in")


def test_a_prompt_that_the_server_cut_is_sent_in_halves(write, server):
    cut = completion(json.dumps({"notes": []}), usage={"prompt_tokens": 20})
    later = [note | {"lines": [note["lines"][0] - 2]} for note in GOOD[1:]]
    assert texts_of(write(cut, {"notes": GOOD[:1]}, {"notes": later})) == TEXTS
    assert "bleach" not in server.requests[1].prompt


def test_a_long_lesson_goes_a_window_at_a_time(write, server):
    cues, _ = timed(*list(KINDS) * 40)
    notes = write(lesson=Lesson(Transcript(text=" ".join(cue.text for cue in cues))))
    assert texts_of(notes) == QUOTES * 40
    assert len(server.requests) == 4
    assert max(len(asked.prompt) for asked in server.requests) < 4500


def test_a_false_sentence_or_title_gives_way(write):
    false = {
        "title": "Paint a fence in 5 minutes",
        "summary": f"Use bleach on the boards. {SUMMARY}",
    }
    notes = write({"notes": GOOD}, false)
    assert (notes.title, notes.summary) == ("Built-in", SUMMARY)
    assert write({"notes": GOOD}, {"summary": SUMMARY.replace("10", "15")}).summary == "Built-in."


def test_chapters_get_checked_titles_and_keep_their_authors(write):
    marks = [ChapterMark(start=0), ChapterMark(start=round(STARTS[3], 2), title="Safety")]
    notes = write({"notes": GOOD}, lesson=LESSON._replace(marks=marks))
    assert [(c.title, c.summary) for c in notes.chapters] == [
        ("Paint a fence", SUMMARY),
        ("Safety", "Built-in."),
    ]


@pytest.mark.parametrize(
    ("code", "is_kept"), [("grit 120", True), ("grit 12", False), ("120", False)]
)
def test_a_note_may_copy_what_the_screen_shows(write, server, code, is_kept):
    shown = Segment(start=STARTS[1] + 1, end=STARTS[2], text="grit 120")
    lesson = LESSON._replace(frames=Frames(np.zeros((1, 2)), np.zeros(1), (shown,)))
    text = f"{TEXTS[0]}: `{code}`"
    notes = write({"notes": [GOOD[0] | {"text": text}]}, lesson=lesson)
    assert "ten minutes. [screen: grit 120]\n" in server.requests[0].prompt
    assert notes.steps[0].text == (text if is_kept else QUOTES[0])


def translator(changes):
    return lambda asked: {
        "texts": [
            changes.get(text, text) for text in json.loads(asked.prompt.split("\n")[-1])["texts"]
        ]
    }


@pytest.mark.parametrize(
    ("place", "translation", "is_kept"),
    [
        (0, "Lija la madera diez minutos", True),
        (0, "Lija la madera doce minutos", False),
        (2, "No uses lejía en las tablas", True),
        (2, "Usa lejía en las tablas", False),
    ],
)
def test_a_translation_keeps_numbers_and_negations(write, server, place, translation, is_kept):
    server.answer = translator({TEXTS[place]: translation})
    notes = write({"notes": GOOD}, OVERVIEW, language="es")
    assert notes.steps[place].text == (translation if is_kept else TEXTS[place])
    assert notes.steps[place].evidence == list(KINDS)[place + 1]
    assert notes.warnings[-1].code == "notes-translated"


def test_a_warning_whose_translation_cannot_be_checked_keeps_its_original(write, server):
    server.answer = translator({TEXTS[2]: "Używaj wybielacza"})
    notes = write({"notes": GOOD}, OVERVIEW, language="pl")
    assert notes.steps[2].text == f"Używaj wybielacza ({TEXTS[2]})"


def test_in_a_language_without_checks_the_chosen_lines_are_quoted(write):
    lines = ["Dzisiaj malujemy płot w ogrodzie.", "Nie używaj wybielacza na deskach."]
    draft = {"lines": [2], "kind": "warning", "text": "Używaj wybielacza na deskach"}
    assert checked_title("Używaj wybielacza", lines, None) == ""
    notes = write({"notes": [draft]}, lesson=Lesson(Transcript(text=" ".join(lines))))
    assert [(s.kind, s.text) for s in notes.steps] == [("warning", lines[1].rstrip("."))]
    assert notes.warnings[-1].code == "writer-unchecked"
