"""Files as people really bring them, from end to end, with real speech recognition."""

import csv
import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from builders import SPEECH, lesson, srt

import stepgist
from stepgist.media.container import probe
from stepgist.media.frames import pictures_at, sample_times

EXAMPLE = Path(__file__).parents[1] / "examples/repot-a-houseplant.mp4"
SECONDS = 18
FAST = "-c:v libx264 -preset ultrafast -pix_fmt yuv420p"
TUNE = "-f lavfi -i sine=frequency=330:beep_factor=3:sample_rate=16000:duration=40"


@pytest.fixture(scope="module")
def summarizer(painter):
    return stepgist.load(painter, speech_model="openai/whisper-tiny")


@pytest.fixture(scope="module")
def clean(ffmpeg, tmp_path_factory):
    """The example's narration over a picture that differs in every corner and at every moment."""
    picture = "-f lavfi -i testsrc=s=160x90:r=10"
    options = f"-map 0:v -map 1:a -t {SECONDS} {FAST} -g 20 -c:a aac -ar 16000"
    return ffmpeg(picture, "-i", EXAMPLE, options, tmp_path_factory.mktemp("clean") / "clean.mp4")


def picture(path, time):
    return np.asarray(next(pictures_at(probe(path), [time])), float)


SAME_LESSON = {
    "rotated.mov": f"-vf transpose=clock {FAST} -c:a copy",
    "anamorphic.mkv": f"-vf scale=80:90,setsar=2 {FAST} -c:a copy",
    "variable-rate.mkv": f"-vf select=lt(n\\,30)+not(mod(n\\,10)) -fps_mode vfr {FAST} -c:a copy",
    "no-duration.webm": "-c:v libvpx -b:v 400k -deadline realtime -c:a libopus -live 1",
    "late-clock.ts": "-c copy -output_ts_offset 1000",
    "ten-bit.mp4": "-c:v libx264 -preset ultrafast -pix_fmt yuv420p10le -c:a copy",
    "opposite-phase.mkv": "-c:v copy -af pan=stereo|FL=c0|FR=-1*c0 -c:a flac",
    "surround.mkv": "-c:v copy -af pan=5.1|FC=c0 -c:a flac",
}


@pytest.mark.real_weights
@pytest.mark.parametrize("name", SAME_LESSON)
def test_another_form_is_the_same_lesson(summarizer, ffmpeg, clean, tmp_path, name):
    video = ffmpeg("-i", clean, SAME_LESSON[name], tmp_path / name)
    if name == "rotated.mov":
        video = turned(ffmpeg, video)
    found, expected = summarizer.summarize(video), summarizer.summarize(clean)
    assert (found.warnings, bool(found.summary)) == ([], True)
    assert found.duration == pytest.approx(SECONDS, abs=0.3)
    assert "drainage hole" in found.transcript.text
    first = expected.transcript.segments[0].start
    assert found.transcript.segments[0].start == pytest.approx(first, abs=0.4)
    assert np.diff(sample_times(probe(video), 6)) == pytest.approx([3] * 5, abs=0.1)
    assert np.abs(picture(video, 12.09) - picture(clean, 12.09)).mean() < 15


def turned(ffmpeg, video):
    """The ffmpeg command changed its way of setting this in version 6."""
    target = video.with_stem("turned")
    try:
        return ffmpeg("-display_rotation 90 -i", video, "-c copy", target)
    except subprocess.CalledProcessError:
        return ffmpeg("-i", video, "-c copy -metadata:s:v rotate=90", target)


@pytest.mark.real_weights
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("audio-only.m4a", "-map 0:a -c copy"),
        ("cover-art.mp3", "-map 0:a -map 1 -c:v mjpeg -disposition:v attached_pic"),
        ("one-frame.mkv", f"-map 0:a -map 1 {FAST} -c:a copy"),
    ],
)
def test_sound_with_a_still_or_no_picture(summarizer, ffmpeg, clean, tmp_path, name, options):
    still = "-f lavfi -i color=red:s=64x64:r=1:d=1"
    found = summarizer.summarize(ffmpeg("-i", clean, still, options, tmp_path / name))
    assert (found.transcript.origin, found.warnings, bool(found.summary)) == ("speech", [], True)
    assert found.duration == pytest.approx(SECONDS, abs=0.3)


@pytest.mark.real_weights
def test_speech_that_starts_after_music(summarizer, ffmpeg, clean, tmp_path):
    joined = "-filter_complex [0:a][1:a]concat=v=0:a=1;[1:v]tpad=start_duration=40"
    found = summarizer.summarize(ffmpeg(TUNE, "-i", clean, joined, FAST, tmp_path / "late.mp4"))
    assert (found.transcript.language, bool(found.steps)) == ("en", True)
    assert min(step.start for step in found.steps) >= 39.9


@pytest.mark.real_weights
@pytest.mark.parametrize(("sound", "code"), [("-map 1:a", "no-speech"), ("", "no-audio")])
def test_nothing_is_invented_without_speech(summarizer, ffmpeg, clean, tmp_path, sound, code):
    found = summarizer.summarize(
        ffmpeg("-i", clean, TUNE, "-map 0:v -c:v copy", sound, tmp_path / "a.mp4")
    )
    assert (found.transcript.text, found.title, found.summary, found.steps) == ("", None, None, [])
    assert [warning.code for warning in found.warnings] == [code]


@pytest.mark.real_weights
def test_a_real_truncated_download(summarizer, data):
    found = summarizer.summarize(data / "videos/howto100m_craft_truncated.mp4")
    assert "ends at 58 s of 421 s" in found.warnings[0].message
    assert found.summary


@pytest.mark.real_weights
def test_real_foreign_speech_is_translated(painter, ffmpeg, data, tmp_path):
    video = ffmpeg("-i", data / "videos/cpr_urdu.mp4", "-t 45 -c copy", tmp_path / "urdu.mp4")
    found = stepgist.summarize(video, model=painter)
    assert found.transcript.language in ("ur", "hi")
    assert found.transcript.text.lower().split().count("the") >= 3
    assert ([warning.code for warning in found.warnings], bool(found.summary)) == (
        ["translated"],
        True,
    )


@pytest.mark.parametrize(
    "name",
    ["origami_crown_av1.mp4", "iphone_rotated.mov", "msvd_clip.avi", "nasa_embedded_subs.mp4"],
)
def test_real_files_are_decoded(summarizer, data, name):
    media = probe(data / "videos" / name)
    pictures = list(pictures_at(media, sample_times(media, 3)))
    assert np.asarray(pictures[1]).std() > 1
    assert (pictures[0].height > pictures[0].width) == name.startswith(("origami", "iphone"))
    if name.startswith("nasa"):
        assert summarizer.summarize(media.path).transcript.origin == "embedded"


def test_each_broken_file_names_its_cause_and_the_batch_goes_on(
    command, painter, tmp_path, monkeypatch
):
    good = lesson(tmp_path, "red")
    shutil.copy(good, tmp_path / "neighbour.bin")
    broken = {
        "empty": (b"", "is empty"),
        "no-index": (good.read_bytes()[:900], "without its index"),
        "playlist": (b"ffconcat version 1.0\nfile neighbour.bin\n", "is a playlist"),
        "r-hls": (
            b"#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nneighbour.bin\n",
            "is a playlist",
        ),
        "web-page": (b"<!DOCTYPE html><p>Sign in", "is a web page"),
    }
    for name, (content, _) in broken.items():
        (tmp_path / f"{name}.mp4").write_bytes(content)
    (tmp_path / "index.ts").write_text("Goods.push(1);\n")
    monkeypatch.chdir(tmp_path)
    run = command("summarize", ".", "--model", painter, "--format=json")
    results = {result["id"]: result for result in map(json.loads, run.out.splitlines())}
    assert (run.status, results.pop("red.mp4")["summary"]) == (1, "Paint it red.")
    assert len(results) == len(broken)
    for name, (_, cause) in broken.items():
        assert cause in results[f"{name}.mp4"]["error"]["message"]


NAMES = [
    *("LOUD.MP4", "-dash first.mp4", "part 1: 50%d done.mp4", "crème brûlée 料理.mp4", "=1+1.mp4"),
    *("<img src=x onerror=alert(1)>.mp4", "a/lesson.mp4", "b/lesson.mp4", "a/lesson.mov"),
    *("loud.mp4", "line\nbreak\x1b[2J.mp4", "long" * 62 + ".mp4", os.fsdecode(b"latin\xe9.mp4")),
]


def test_any_name_gets_its_own_result_and_stays_text(command, painter, tmp_path):
    video, out = lesson(tmp_path, "red"), tmp_path / "out"
    for name in NAMES:
        (copy := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, copy)
        shutil.copy(video.with_suffix(".srt"), copy.with_suffix(".srt"))
    (tmp_path / "in/._LOUD.MP4").write_bytes(b"\0\5\26\7")
    for _ in range(2):
        run = command("summarize", tmp_path / "in", "--model", painter, "-o", out)
        assert (run.status, run.out.count("Paint it red.")) == (0, len(NAMES))
        assert "\x1b" not in run.out + run.err
    assert "summarizing" not in run.err
    assert len({str(path).casefold() for path in out.rglob("*.md")}) == len(NAMES)
    with (out / "index.csv").open(encoding="utf-8-sig") as file:
        ids = [row["id"] for row in csv.DictReader(file)]
    assert len(set(ids)) == len(NAMES)
    assert {"'=1+1.mp4", "'-dash first.mp4", "crème brûlée 料理.mp4"} <= set(ids)
    assert "<img src=x" not in (out / "index.html").read_text()
    assert "Source: \\<img" in (out / "<img src=x onerror=alert(1)>.mp4.md").read_text()


def test_a_folder_of_transcripts_named_by_one_string(summarizer, tmp_path, monkeypatch):
    (course := tmp_path / "course").mkdir()
    (course / "10.srt").write_text(srt(SPEECH))
    (course / "2.tsv").write_text(f"start\tend\ttext\n0\t9000\t{SPEECH}\n")
    monkeypatch.chdir(tmp_path)
    found = list(summarizer.summarize_all("course"))
    assert [(result.id, result.duration) for result in found] == [("2.tsv", 9), ("10.srt", 2)]
    assert all(result.summary and result.transcript.text == SPEECH.strip() for result in found)


@pytest.mark.real_weights
def test_speakers_on_two_tracks_are_both_heard(summarizer, ffmpeg, tmp_path):
    halves = "[0:a]asplit[x][y];[x]volume=0:enable='gte(t,20)'[a];[y]volume=0:enable='lt(t,20)'[b]"
    video = ffmpeg(
        "-i", EXAMPLE, "-filter_complex", halves, "-map [a] -map [b]", tmp_path / "a.mkv"
    )
    transcript = summarizer.summarize(video).transcript
    assert "drainage hole" in transcript.text
    assert transcript.segments[-1].end == pytest.approx(probe(EXAMPLE).duration, abs=2)


@pytest.mark.real_weights
def test_a_stretch_in_a_second_language_is_translated(painter, ffmpeg, data, tmp_path):
    english = ("-ss 8 -t 12 -i", data / "videos/cpr_hands_only.mp4")
    urdu = ("-ss 60 -t 18 -i", data / "videos/cpr_urdu.mp4")
    joined = "-filter_complex [0:a][1:a]concat=v=0:a=1 -vn -ac 1"
    found = stepgist.summarize(ffmpeg(*english, *urdu, joined, tmp_path / "a.m4a"), model=painter)
    assert "call 911" in found.transcript.text
    assert "CPR" in " ".join(s.text for s in found.transcript.segments if s.start > 11.5)
    [stretch] = found.transcript.foreign
    assert (stretch.start, stretch.end) == pytest.approx((12, 30), abs=2)
    assert [warning.code for warning in found.warnings] == ["translated"]


@pytest.mark.real_weights
def test_english_beside_a_second_language_is_kept(painter, ffmpeg, data, tmp_path):
    english = ("-ss 20 -t 20 -i", data / "videos/polar_adaptations.webm")
    urdu = ("-ss 100 -t 8 -i", data / "videos/cpr_urdu.mp4")
    joined = "-filter_complex [0:a][1:a]concat=v=0:a=1 -vn -ac 1"
    found = stepgist.summarize(ffmpeg(*english, *urdu, joined, tmp_path / "a.m4a"), model=painter)
    assert "amount of blubber" in found.transcript.text
    assert "CPR" in found.transcript.text


@pytest.mark.parametrize("curve", ["arib-std-b67", "smpte2084"], ids=["HLG", "PQ"])
def test_hdr_pictures_look_like_the_same_ones_in_sdr(ffmpeg, tmp_path, curve):
    # Not the purest colours, which gamut mapping softens.
    sdr = ffmpeg("-f lavfi -i smptehdbars=s=160x90:r=1:d=1,hue=s=0.5", FAST, tmp_path / "sdr.mp4")
    graph = (
        "-vf zscale=tin=bt709:pin=bt709:min=bt709:rin=tv:"
        f"t={curve}:p=bt2020:m=bt2020nc:r=tv:npl=203,format=yuv420p10le"
    )
    tags = f"-color_trc {curve} -color_primaries bt2020 -colorspace bt2020nc"
    try:
        hdr = ffmpeg("-i", sdr, graph, tags, "-c:v ffv1", tmp_path / "hdr.mkv")
    except subprocess.CalledProcessError:
        pytest.skip("this ffmpeg command has no zscale filter")
    assert np.abs(picture(hdr, 0) - picture(sdr, 0)).mean() < 10
