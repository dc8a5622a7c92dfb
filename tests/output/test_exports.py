import re
from itertools import pairwise

from builders import mixed_notes, result
from hypothesis import given
from hypothesis import strategies as st

from stepgist import Chapter, Segment, Step, Transcript
from stepgist.output.exports import as_chapter_track, as_description, as_subtitles
from stepgist.transcripts.reading import read_transcript


def with_steps(starts, duration, text="Sand it"):
    steps = [Step(start=start, text=text) for start in sorted(starts)]
    return result(summary="Paint <b>.", duration=duration, steps=steps)


def test_a_description_lists_chapters_or_else_steps():
    short = with_steps([12.7, 15, 30, 55], 60)
    assert as_description(short) == "Paint ‹b›.\n\n0:00 Introduction\n0:12 Sand it\n0:30 Sand it"
    assert as_description(with_steps([2, 30], 60)) == "Paint ‹b›."
    chapters = [Chapter(start=1800 * n, end=0, title=f"C{n}", summary="") for n in range(3)]
    long = short.model_copy(update={"chapters": chapters, "duration": 5000})
    assert as_description(long).endswith("\n\n0:00 C0\n30:00 C1\n1:00:00 C2")


def test_exports_name_the_needs_and_the_warnings():
    assert as_description(mixed_notes()).splitlines()[2:6] == [
        "You need: masonry bit, ‹b›plugs",
        "",
        "0:00 Mark the wall",
        "0:12 Warning: Never drill above a *socket*",
    ]
    assert "24.000\nWarning: Never drill" in as_chapter_track(mixed_notes())


def test_a_long_note_is_cut_to_a_chapters_name():
    name = as_chapter_track(with_steps([0], 9, "sand it well " * 15)).splitlines()[-1]
    assert name == "sand it well " * 7 + "sand it…"


@given(st.lists(st.floats(0, 4000), max_size=80), st.floats(1, 4000), st.integers(1, 200))
def test_a_description_obeys_youtubes_rules(starts, duration, length):
    text = as_description(with_steps(starts, duration, "é>\n" * length))
    stamps = re.findall(r"^(?:(\d+):)?(\d+):(\d\d) ", text, re.MULTILINE)
    times = [3600 * int(h or 0) + 60 * int(m) + int(s) for h, m, s in stamps]
    assert len(text.encode()) <= 5000
    assert not {"<", ">"} & set(text)
    if times:
        assert (times[0], len(times) >= 3) == (0, True)
        assert all(later - earlier >= 10 for earlier, later in pairwise([*times, duration]))


def test_the_chapter_track_reads_back_as_the_same_text(tmp_path):
    hostile = "a --> <b>b</b> &amp; c"
    (tmp_path / "a.vtt").write_text(as_chapter_track(with_steps([1.5, 1.5, 3661], 3670, hostile)))
    assert read_transcript(tmp_path / "a.vtt", "file").segments == [
        Segment(start=1.5, end=3661, text=hostile),
        Segment(start=3661, end=3670, text=hostile),
    ]


def test_subtitles_read_back(tmp_path):
    cues = [Segment(start=0.25, end=2, text="Crème."), Segment(start=3599.999, end=3601, text="1")]
    heard = result(transcript=Transcript.from_segments("speech", cues))
    (tmp_path / "a.srt").write_text(as_subtitles(heard), encoding="utf-8")
    assert read_transcript(tmp_path / "a.srt", "file").segments == cues
