import pytest
from builders import srt
from hypothesis import given
from hypothesis import strategies as st

from stepgist import InputError
from stepgist.transcripts.cleaning import merge_rolling
from stepgist.transcripts.reading import read_transcript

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
    "fansub.ass": (
        "[Script Info]\nScriptType: v4.00+\n\n[Events]\n"
        + "".join(
            f"Dialogue: 0,0:00:{2 * n:02}.00,0:00:{2 * n + 2:02}.00,Main,,0,0,0,,{{\\i1}}{line}\n"
            for n, line in enumerate(LINES)
        )
    ).encode(),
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


def test_drawings_and_layers_of_styled_subtitles_are_left_out(tmp_path):
    lines = ["{\\bord4}Sand it.", "{\\bord0}Sand it.", "{\\an7\\p1}m 0 0 l 9 0 9 9"]
    events = "".join(f"Dialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{t}\n" for t in lines)
    (tmp_path / "a.ass").write_text(f"[Script Info]\nScriptType: v4.00+\n\n[Events]\n{events}")
    assert read_transcript(tmp_path / "a.ass", "file").text == "Sand it."


def test_a_line_that_loops_is_kept_once(tmp_path):
    (tmp_path / "a.srt").write_text(srt("Sand it.", *["Thanks for watching."] * 12))
    assert read_transcript(tmp_path / "a.srt", "file").text == "Sand it. Thanks for watching."


@given(st.lists(st.sampled_from(["Sand it.", "Wipe it", "now"]), max_size=12), st.integers(2, 3))
def test_lines_that_roll_stand_once_each(spoken, height):
    lines = [f"{line} {number}" for number, line in enumerate(spoken)]
    cues = [(n, n + 1, lines[max(n + 1 - height, 0) : n + 1]) for n in range(len(lines))]
    assert [segment.text for segment in merge_rolling(cues)] == lines


@given(st.lists(st.sampled_from(["Sand it.", "Wipe it"]), max_size=12))
def test_lines_that_do_not_roll_all_stay(spoken):
    cues = [(n, n + 1, [line]) for n, line in enumerate(spoken)]
    assert [segment.text for segment in merge_rolling(cues)] == spoken
