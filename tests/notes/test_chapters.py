import json

import numpy as np
from builders import timed

from stepgist.notes.chapters import chapter_starts
from stepgist.records import Frames
from stepgist.summarizing.passages import passages


def subject(number, words=300):
    drawn = np.random.default_rng([number, words]).integers(40, size=(words // 10, 10))
    return " ".join(" ".join(f"s{number}w{word}" for word in row) + "." for row in drawn)


def cuts(cues, frames=None):
    spoken = passages(cues)
    return [spoken[first].start for first in chapter_starts(spoken, frames)]


def test_a_video_is_cut_where_its_words_change():
    cues, starts = timed(subject(0), subject(1, 500), subject(2, 200))
    assert cuts(cues) == starts.tolist()


def test_one_subject_is_not_cut_and_nor_is_a_two_minute_video():
    assert cuts(timed(subject(0, 1500))[0]) == [0]
    assert cuts(timed(subject(0, 150), subject(1, 150))[0]) == [0]


def test_a_new_scene_decides_where_the_words_leave_it_open():
    words = " ".join(f"a{n} b{n} c{n} and so on for it to be." for n in range(90))
    cues, times = timed(words)[0], np.arange(3, 360, 6)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(times), 4))
    still, changing = (
        Frames(np.eye(4)[(times > t).astype(int)] + noise, times) for t in (999, 240)
    )
    assert cuts(cues, still) == cuts(cues)
    assert any(abs(cut - 240) <= 4 for cut in cuts(cues, changing))
    assert not any(abs(cut - 240) <= 4 for cut in cuts(cues))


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
