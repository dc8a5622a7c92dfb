import json

import numpy as np
import pytest
from builders import timed

from stepgist.notes.chapters import chapter_starts
from stepgist.notes.lesson import Lesson, plan_chapters
from stepgist.results import Frames, Segment, Slide, Transcript
from stepgist.transcripts.lines import passages
from stepgist.vision.screen.values import Screen


def subject(number, words=300):
    drawn = np.random.default_rng([number, words]).integers(40, size=(words // 10, 10))
    return " ".join(" ".join(f"s{number}w{word}" for word in row) + "." for row in drawn)


def even_talk(count=150):
    """Four-second sentences that drift evenly, so that their words favour no place for a cut."""
    texts = (f"a{n} b{n} c{n % 10}" for n in range(count))
    return [Segment(start=4 * n, end=4 * n + 4, text=text) for n, text in enumerate(texts)]


def saying(spoken, place, words):
    spoken[place] = spoken[place].model_copy(update={"text": f"{words} {spoken[place].text}"})
    return spoken


def cuts(cues):
    spoken = passages(Transcript(segments=cues))
    return [spoken[first].start for first in chapter_starts(spoken, None)]


def test_a_video_is_cut_where_its_words_change():
    cues, starts = timed(subject(0), subject(1, 500), subject(2, 200))
    assert cuts(cues) == starts.tolist()


def test_one_subject_is_not_cut_and_nor_is_a_two_minute_video():
    assert cuts(timed(subject(0, 1500))[0]) == [0]
    assert cuts(timed(subject(0, 150), subject(1, 150))[0]) == [0]


def test_a_new_scene_decides_where_the_words_leave_it_open():
    spoken, times = even_talk(), np.arange(3, 600, 6)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(times), 4))
    still, changing = (
        Frames(np.eye(4)[(times > t).astype(int)] + noise, times) for t in (999, 240)
    )
    assert chapter_starts(spoken, still) == chapter_starts(spoken, None) == [0]
    assert [spoken[first].start for first in chapter_starts(spoken, changing)] == [0, 240]


@pytest.mark.parametrize("place", [50, 90])
def test_a_turn_that_the_pointer_hears_starts_a_chapter(place):
    turns = np.full(150, -4.0)
    turns[place] = 4
    assert chapter_starts(even_talk(), None, turns=turns) == [0, place]


def test_two_short_lessons_are_cut_at_their_join():
    cues, starts = timed(subject(0, 300), subject(1, 350))
    assert cuts(cues) == starts.tolist()


@pytest.mark.parametrize("place", [50, 90])
@pytest.mark.parametrize(
    "words",
    [
        "Now, let’s look at",
        "now let's look at",
        "moving on to the next part",
        "Thanks for watching",
    ],
)
def test_a_cue_phrase_starts_a_chapter_with_or_without_marks(words, place):
    assert place in chapter_starts(saying(even_talk(), place, words), None)


@pytest.mark.parametrize("place", [50, 90])
def test_a_chapter_starts_after_a_closing_phrase(place):
    assert place + 1 in chapter_starts(saying(even_talk(), place, "there you have it"), None)


@pytest.mark.parametrize("place", [50, 90])
def test_a_chapter_starts_after_an_unusual_pause(place):
    spoken = even_talk()
    del spoken[place]
    assert place in chapter_starts(spoken, None)


def test_without_a_cue_no_chapter_starts_at_those_places():
    assert not {50, 51, 90, 91} & set(chapter_starts(even_talk(), None))


def test_a_phrase_that_opens_every_sentence_is_no_cue():
    plain, habitual = even_talk(), even_talk()
    for place in range(len(plain)):
        saying(plain, place, "you")
        saying(habitual, place, "now let's")
    assert len(chapter_starts(habitual, None)) == len(chapter_starts(plain, None))


def test_fineness_gives_more_chapters_but_none_under_40_seconds():
    spoken = even_talk()
    saying(spoken, 50, "next")
    few, usual, many = (chapter_starts(spoken, None, fineness) for fineness in (0.4, 1, 3))
    assert len(few) < len(usual) < len(many)
    assert 4 * np.diff([*many, len(spoken)]).min() >= 40


@pytest.mark.parametrize(
    "spoken",
    [
        pytest.param([], id="silence"),
        pytest.param([Segment(start=0, end=900, text="Hello there.")], id="one sentence"),
        pytest.param([Segment(start=n, end=n, text="♪") for n in range(900)], id="no words"),
        pytest.param([Segment(start=0, end=900, text=f"w{n}") for n in range(99)], id="one time"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_speech_with_nothing_to_go_by_is_one_chapter(spoken):
    assert chapter_starts(spoken, None) == [0]


def test_three_hours_are_cut_too():
    cues, starts = timed(*(subject(number, 1500) for number in range(18)))
    assert cuts(cues) == starts.tolist()


def test_joined_lessons_are_told_apart(data):
    lines = (data / "howto/test.jsonl").read_text().splitlines()
    lessons, rng = [json.loads(line)["transcript"] for line in lines], np.random.default_rng(0)
    hits, counts = [], []
    for _ in range(20):
        cues, starts = timed(*(lessons[n] for n in rng.choice(len(lessons), 6, replace=False)))
        found = np.array(cuts(cues))
        hits += [np.abs(found - join).min() <= 20 for join in starts[1:]]
        counts.append(len(found))
    print(f"{np.mean(hits):.0%} of joins, {np.mean(counts) / 6:.2f} chapters a lesson")
    assert np.mean(hits) >= 0.8
    assert max(counts) <= 1.5 * 6


def test_slides_place_and_name_chapters():
    spoken = even_talk()
    shown = [(0, 169, "Branches"), (169, 300, "Merging"), (300, 431, "Merging"), (431, 600, None)]
    slides = [Slide(start=start, end=end, title=title) for start, end, title in shown]
    lesson = Lesson(Transcript(segments=spoken), duration=600, screen=Screen(slides=slides))
    chapters, _ = plan_chapters(lesson, spoken, "normal")
    assert [(c.start, c.title) for c in chapters] == [
        (0, "Branches"),
        (168, "Merging"),
        (432, None),
    ]
