import json

import pytest
from builders import write_video

from stepgist.media.chapter_marks import chapter_marks, info_json_path
from stepgist.media.container import probe

MARKS = [(0, "Taking the wheel apart"), (10, "Préparer"), (20, "Part 3: Finishing")]


@pytest.fixture
def video(tmp_path):
    return write_video(tmp_path / "tube v1.2.mp4", [0] * 4, times=[0, 10, 20, 30])


def marks_of(video):
    return [(mark.start, mark.title) for mark in chapter_marks(probe(video))]


def downloaded(video, marks):
    chapters = [{"start_time": start, "title": title} for start, title in marks]
    video.with_name("tube v1.2.info.json").write_text(json.dumps({"chapters": chapters}))
    return video


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_the_containers_chapters_come_first(ffmpeg, video, tmp_path, suffix):
    rows = (f"[CHAPTER]\nTIMEBASE=1/1\nSTART={s}\nEND={s + 10}\ntitle={t}\n" for s, t in MARKS)
    (listing := tmp_path / "marks.ini").write_text(";FFMETADATA1\n" + "".join(rows), "utf-8")
    marked = ffmpeg("-i", video, "-i", listing, "-map_chapters 1 -c copy", tmp_path / f"a{suffix}")
    downloaded(video, [(0, "One thing"), (5, "Another")])
    info_json_path(video).rename(info_json_path(marked))
    assert marks_of(marked) == MARKS


def test_a_downloads_chapters_are_sorted_and_within_the_video(video):
    assert marks_of(downloaded(video, [(400, "Cut off"), *reversed(MARKS)])) == MARKS


@pytest.mark.parametrize(
    "title", ["Chapter 1", "chapter_01", "<Untitled Chapter 1>", "00:10:00.000", "Unnamed 2", None]
)
def test_a_placeholder_is_no_title(video, title):
    assert marks_of(downloaded(video, [(0, title), (9, "Glue")])) == [(0, None), (9, "Glue")]


def test_one_chapter_is_none(video):
    assert marks_of(video) == []
    assert marks_of(downloaded(video, [(0, "All of it"), (0, "Again")])) == []


def test_a_damaged_info_file_is_passed_over(video, caplog):
    info_json_path(video).write_text('{"chapters": [{"start')
    assert marks_of(video) == []
    assert "not as yt-dlp writes it" in caplog.text
