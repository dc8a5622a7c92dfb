import pytest
from builders import add_subtitle_tracks, srt, write_video

from stepgist import InputError
from stepgist.media.container import probe
from stepgist.media.subtitles import embedded_transcripts, read_transcript, sidecar_transcripts

LINES = [
    "Today we’re making crème brûlée for two.",
    "Whisk 3 yolks & 40 g of sugar.",
    "Keep stirring.",
    "Keep stirring.",
    "Bake at 150 °C, but don’t let it boil.",
]


def vtt(cues):
    body = "".join(f"00:{a:06.3f} --> 00:{b:06.3f} line:90%\n{text}\n\n" for a, b, text in cues)
    return "WEBVTT\nKind: captions\n\nNOTE check this\n\n" + body.replace("&", "&amp;")


def rolling():
    for n, (before, line) in enumerate(zip([" ", *LINES], LINES, strict=False)):
        yield 2 * n, 2 * n + 1.99, f"{before}\n" + line.replace(" ", "<00:00:01.000><c> </c>")
        yield 2 * n + 1.99, 2 * n + 2, f"{line}\n "


FILES = {
    "clean.srt": srt(*LINES).encode(),
    "bom-crlf.srt": srt(*LINES).replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16.srt": srt(*LINES).encode("utf-16"),
    "windows-1252.srt": srt(*LINES).encode("cp1252"),
    "loose-times.srt": srt(*LINES).replace(",000", "").replace("00:00:", "00:0:").encode(),
    "styled.srt": srt(*(f'{{\\an8}}<font color="red"><i>{s}</i></font>' for s in LINES)).encode(),
    "debris.srt": srt(*(f"\x1b[32m{s}\x1b[0m" for s in LINES)).replace("two.", "two.\0").encode(),
    "sounds.srt": srt(*LINES, "[Music]", "♪ la la ♪", "(applause)").encode(),
    "subtitles-named.txt": srt(*LINES).encode(),
    "voices.vtt": vtt((2 * n, 2 * n + 2, f"<v Chef>{s}") for n, s in enumerate(LINES)).encode(),
    "rolling.vtt": vtt(rolling()).encode(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_timed_words(tmp_path, name):
    (tmp_path / name).write_bytes(FILES[name])
    transcript = read_transcript(tmp_path / name, "file")
    assert transcript.text == " ".join(LINES)
    assert [segment.start for segment in transcript.segments] == [0, 2, 4, 6, 8]


def test_plain_text_has_no_times(tmp_path):
    (tmp_path / "a.txt").write_text("Set x --> y.\r\nThen save.", encoding="utf-8")
    transcript = read_transcript(tmp_path / "a.txt", "file")
    assert (transcript.text, transcript.segments) == ("Set x --> y. Then save.", [])


def test_brackets_within_speech_stay(tmp_path):
    (tmp_path / "a.srt").write_text(srt("[MUSIC] Print items[0] first."))
    assert read_transcript(tmp_path / "a.srt", "file").text == "Print items[0] first."


@pytest.mark.parametrize("name", ["a.srt", "a.txt", "a.docx"])
def test_a_binary_file_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"PK\3\4" + bytes(range(32)) * 20)
    with pytest.raises(InputError, match=name):
        read_transcript(tmp_path / name, "file")


def test_only_this_videos_english_files_count(tmp_path):
    names = ["talk.srt", "talk.en-US.vtt", "talk.de.srt", "talk.part2.srt", "talk.en.forced.srt"]
    for name in [*names, "talk2.srt"]:
        (tmp_path / name).write_text(srt(name))
    found = [transcript.text for transcript in sidecar_transcripts(tmp_path / "talk.mp4")]
    assert found == ["talk.en-US.vtt", "talk.srt"]


def test_an_unreadable_file_beside_the_video_gives_way(tmp_path):
    (tmp_path / "talk.en.srt").write_text("<html>Not found</html>")
    (tmp_path / "talk.srt").write_text(srt("Sand it."))
    assert [found.text for found in sidecar_transcripts(tmp_path / "talk.mp4")] == ["Sand it."]


def test_the_english_track_inside_a_video_is_read(tmp_path):
    tracks = [(language, tmp_path / f"{language}.srt") for language in ("ger", "eng")]
    for language, path in tracks:
        path.write_text(srt(f"Words in {language}."))
    video = add_subtitle_tracks(
        write_video(tmp_path / "a.mkv", [0] * 20), tmp_path / "b.mkv", tracks
    )
    [transcript] = embedded_transcripts(probe(video))
    assert (transcript.origin, transcript.text) == ("embedded", "Words in eng.")
