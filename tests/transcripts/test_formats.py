"""One lesson, as meeting tools, video sites, downloaders and speech recognizers write it."""

import json
import zipfile
from contextlib import suppress

import pytest
from builders import srt, write_video
from hypothesis import given
from hypothesis import strategies as st

from stepgist import InputError
from stepgist.media.container import probe
from stepgist.runtime import limits
from stepgist.transcripts.reading import read_embedded, read_transcript

LESSON = [
    (0, 4, "Today I'll show you how to patch a tube."),
    (4, 9, "First, lift the tyre off the rim with two levers."),
    (9, 13, "Rub the area with sandpaper & spread the glue."),
    (13, 18, "Warning: do not touch it for 5 minutes."),
]
SPANISH = [
    "Hoy les voy a enseñar a parchar una cámara.",
    "Primero, saquen la cubierta de la llanta con dos palancas.",
    "Froten la zona con lija y extiendan el pegamento.",
    "Atención: no lo toquen durante 5 minutos.",
]
CHINESE = [
    "今天我教大家怎么补内胎。",
    "首先用两根撬棒把外胎撬下来。",
    "用砂纸打磨然后涂上胶水。",
    "五分钟内不要碰它。",
]
WORDS = " ".join(text for *_, text in LESSON)
TEAMS_ID = "3f2c1b7e-9d41-4c55-8a10-5e6f7a8b9c0d"


def rows(form, head="", tail=""):
    """In `form`, `a` and `b` are seconds, `A` and `B` clock times, and `x` is escaped text."""
    parts = (
        form.format(
            n=n + 1,
            a=a,
            b=b,
            A=f"00:00:{a:02}.000",
            B=f"00:00:{b:02}.000",
            t=text,
            x=text.replace("&", "&amp;").replace("'", "&#39;"),
            es=SPANISH[n],
            zh=CHINESE[n],
            who=("Ana Lee", "de Vries, Jan (Guest)")[n % 2],
        )
        for n, (a, b, text) in enumerate(LESSON)
    )
    return head + "".join(parts) + tail


def as_json(key, segment, **others):
    segments = [segment(*row) for row in LESSON]
    return json.dumps(others | {key: segments} if key else segments, indent=1)


def ttml(form, settings=""):
    head = f'<tt xmlns="http://www.w3.org/ns/ttml" xmlns:ttp="urn:p" {settings}><body><div>'
    return rows(form, head, "</div></body></tt>")


def word_file(path, body):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("word/document.xml", f'<w:document xmlns:w="urn:w">{body}</w:document>')
    return path


VTT = "WEBVTT\n\n"
FILES = {
    "split-cue.vtt": rows("{A} --> {B}\n{x}\n\n", VTT).replace("tyre off", "tyre\n\noff"),
    "teams-gaps.vtt": rows("{A} --> {B}\n\n{x}\n\n"),
    "teams-gaps-header.vtt": rows("{A} --> {B}\n\n{x}\n\n", VTT),
    "teams.vtt": rows(TEAMS_ID + "/{n}-0\n{A} --> {B}\n<v {who}>{x}</v>\n\n", VTT),
    "teams-old.txt": rows("0:0:{a}.0 --> 0:0:{b}.0\n{who}\n{t}\n"),
    "named-cues.vtt": rows("Scene {n}\n{A} --> {B}\n{x}\n\nNOTE ask\nthe author\n\n", VTT),
    "zoom.vtt": rows("{n}\n{A} --> {B}\n{who}: {t}\n\n", VTT),
    "zoom-captions.txt": rows("[{who}] 14:02:{a:02}\n{t}\n\n"),
    "long-heading.txt": rows("{n}\n{A} --> {B}\n{t}\n\n", "Attendee\n" * 30),
    "no-empty-lines.srt": rows("{n}\n{A} --> {B}\n{t}\n"),
    "doubled-lines.srt": rows("{n}\n\n{A} --> {B}\n\n{t}\n\n\n\n"),
    "word-arrows.srt": rows("{n}\n{A} —> {B}\n{t}\n\n"),
    "roles.srt": rows("{n}\n{A} --> {B}\n{t}\n\n").replace("Today", "- [Instructor] Today"),
    "bilingual.srt": rows("{n}\n{A} --> {B}\n{es}\n{t}\n\n"),
    "bilingual-below.srt": rows("{n}\n{A} --> {B}\n{t}\n{zh}\n\n"),
    "bilingual-wrapped.srt": rows("{A} --> {B}\n{es}\n{t}\n\n").replace("tyre ", "tyre\n"),
    "bilingual-cues.srt": rows("{A} --> {B}\n{es}\n\n") + rows("{A} --> {B}\n{t}\n\n"),
    "youtube.sbv": rows("0:00:{a:02}.000,0:00:{b:02}.000\n{t}\n\n"),
    "youtube-panel.txt": rows("0:{a:02}\n{t}\n", "Transcript\n"),
    "youtube-panel-late.txt": rows("0:{a:02}\n{t}\n").removeprefix("0:00\n"),
    "youtube-panel-spelt.txt": rows("0:{a:02}{a} seconds{t}\n"),
    "youtube.srv1": rows('<text start="{a}" dur="4">{x}</text>', "<transcript>", "</transcript>"),
    "youtube.srv3": rows(
        '<p t="{a}000" d="4000"><s>{x}</s></p>', "<timedtext><body>", "</body></timedtext>"
    ),
    "youtube.json3": as_json(
        "events", lambda a, _, t: {"tStartMs": a * 1e3, "segs": [{"utf8": t}]}
    ),
    "youtube-api.json": as_json(None, lambda a, b, t: {"text": t, "start": a, "duration": b - a}),
    "otter.txt": rows("{who}  0:{a:02}\n{t}\n\n", "Tube repair\nMarch 4, 2026\n\n"),
    "rev.txt": rows("Speaker {n} (00:{a:02}): {t}\n\n"),
    "meet.txt": rows("00:00:{a:02}\n\n{who}: {t}\n\n"),
    "inline.md": rows("[00:00:{a:02}] {who}: {t}\n"),
    "lyrics.lrc": rows("[00:{a:02}.00]{t}\n", "[by:whisper.cpp]\n"),
    "premiere.txt": rows("00;00;{a:02};00 - 00;00;{b:02};00\nUnknown\n{t}\n\n"),
    "premiere.csv": rows(
        '"{who}","00:00:{a:02}:00","00:00:{b:02}:00","{t}"\n',
        '"Speaker Name","Start Time","End Time","Text"\n',
    ),
    "whisper.json": as_json(
        "segments", lambda a, b, t: {"start": a, "end": b, "text": t}, text="x"
    ),
    "whisper.tsv": rows("{a}000\t{b}000\t{t}\n", "start\tend\ttext\n"),
    "whisper-console.txt": rows("[{A} --> {B}]  {t}\n"),
    "whisper-cpp.json": as_json(
        "transcription", lambda a, b, t: {"offsets": {"from": a * 1e3, "to": b * 1e3}, "text": t}
    ),
    "whisperx.srt": rows("{n}\n{A} --> {B}\n[SPEAKER_0{n}]: {t}\n\n"),
    "faster-whisper.txt": rows("[{a}.00s -> {b}.00s] {t}\n"),
    "transformers.json": as_json("chunks", lambda a, _, t: {"timestamp": [a, None], "text": t}),
    "spreadsheet.csv": rows("{a},0;{b},0;{t}\n;;\n", "Tube repair\n\n Start ; END ;Text\n"),
    "captions.ttml": ttml('<p begin="{A}" end="{B}">\n  <span>{x}</span><br/>\n</p>'),
    "ticks.dfxp": ttml('<p begin="{a}0t" dur="40t">{x}</p>', 'ttp:tickRate="10"'),
    "frames.xml": ttml('<p begin="00:00:{a:02}:00" end="{b}s">{x}</p>', 'ttp:frameRate="25"'),
}


@pytest.fixture
def read(tmp_path):
    def run(text, name="a.srt"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return read_transcript(tmp_path / name, "file")

    return run


def assert_is_the_lesson(transcript):
    assert transcript.text == WORDS
    assert [segment.start for segment in transcript.segments] == [0, 4, 9, 13]
    assert all(segment.start < segment.end < 20 for segment in transcript.segments)


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-8-sig", "\r\r\n")]
)
def test_every_form_gives_the_same_timed_words(tmp_path, name, encoding, line_end):
    (tmp_path / name).write_bytes(FILES[name].replace("\n", line_end).encode(encoding))
    assert_is_the_lesson(read_transcript(tmp_path / name, "file"))


@pytest.mark.parametrize("gap", ["</w:r></w:p><w:p><w:r>", "<w:br/>"])
def test_a_meetings_word_file_with_tracked_changes(tmp_path, gap):
    head = "<w:p><w:t>Weekly meeting</w:t></w:p><w:p><w:t>Ana Lee started transcription</w:t></w:p>"
    turn = "<w:p><w:r><w:t>{who}   0:{a:02}</w:t>" + gap + "<w:t>{x}</w:t></w:r></w:p>"
    change = "</w:t><w:del><w:delText>six</w:delText></w:del><w:ins><w:t>two</w:t></w:ins><w:t>"
    body = rows(turn, head).replace("two", change)
    assert_is_the_lesson(read_transcript(word_file(tmp_path / "meeting.docx", body), "file"))


def test_a_word_file_that_unpacks_past_the_limit_is_refused(tmp_path):
    word_file(tmp_path / "a.docx", " " * (limits.TEXT_MEGABYTES * 2**20))
    with pytest.raises(InputError, match="more than 32 MB"):
        read_transcript(tmp_path / "a.docx", "file")


LITERAL = [
    "Open the page and add a <div> tag inside the <body> element.",
    "Write {name} in the box, then press [Enter] to finish.",
    r"Save the file in C:\new\home, C:\New or src\helpers.",
    "(Do not close the window while it saves)",
    "[Turn the music off]",
    "Wrap it in <b> and </b>, or add a <br> after the List<U> type.",
    "Click [Music], call sleep(silence) and open ?a=1&copy=2.",
    r"If x < 3 and y > 2, write {\bf x}.",
    "Windows: press F5.",
    ">>> print(x)",
    "42",
]


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "a.txt"])
def test_what_only_looks_like_markup_stays(read, name):
    text = "\n".join(LITERAL) if name == "a.txt" else srt(*LITERAL)
    assert read(text, name).text == " ".join(LITERAL)


def test_it_stays_in_a_track_too(ffmpeg, tmp_path):
    (subtitles := tmp_path / "a.srt").write_text(srt(*LITERAL, "<i>Done.</i>"))
    video = write_video(tmp_path / "a.mp4", [0])
    media = probe(ffmpeg("-i", video, "-i", subtitles, "-c copy", tmp_path / "a.mkv"))
    assert read_embedded(media, 1).text == " ".join([*LITERAL, "Done."])


@pytest.mark.parametrize(
    "cue",
    [
        "<i>Sand it now.",
        "<i> Sand it now. </i>",
        "Sand <b>it </b>now.",
        "Sand it<br>now.",
        r"{\an8\c&H00FF00&}Sand it \Nnow.\h\h",
        "<c.yellow>Sand</c> it&nbsp;now&#x2E;",
        "[upbeat music] Sand it (laughs) now. [BLANK_AUDIO]",
        "Sand it [cracking & popping sounds] now.",
        ">> ANA LEE: Sand it [ __ ] now.",
        "(speaking in foreign language)\n- Sand it now.",
    ],
)
def test_real_styling_and_sound_notes_go(read, cue):
    assert read(srt(cue)).text == "Sand it now."


def test_a_sound_that_the_speaker_describes_stays(read):
    cue = "It should spin freely (no grinding sounds) and lock (a clicking sound)."
    assert read(srt(cue)).text == cue


@pytest.mark.parametrize(
    "text",
    [
        "Flour: 2 cups\nSugar: 1 cup\nSalt: a pinch",
        "Step 1: sand it.\nNote: go slowly.\nNote: wear a mask.",
        "We meet at 10:30\nand bake until 11:15\nso that lunch is at 12:00",
        "Mix the bleach with water before you start the job.\n1:10 is the ratio.\n1:20 is weak.",
        "Start, then type the text.",
        "0 0 0 0 0 0 0 0",
    ],
)
def test_prose_keeps_its_labels_and_times(read, text):
    found = read(text, "a.txt")
    assert (found.text, found.segments) == (" ".join(text.split()), [])


def test_a_quotation_may_span_the_rows_of_whispers_table(read):
    found = read('start\tend\ttext\n0\t900\t"Sand it\n900\t2000\tfirst."\n', "a.tsv")
    assert [(s.end, s.text) for s in found.segments] == [(0.9, '"Sand it'), (2, 'first."')]


@pytest.mark.parametrize("name", ["a.srt", "a.txt"])
def test_a_loop_over_several_lines_is_kept_once(read, name):
    lines = ["Sand it.", *["Thanks for", "watching."] * 9, "Wipe it."]
    text = srt(*lines) if name == "a.srt" else "\n".join(lines)
    assert read(text, name).text == "Sand it. Thanks for watching. Wipe it."


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.txt", "{\\rtf1\\ansi Sand it.}", "is RTF"),
        ("a.srt", "<!DOCTYPE html><p>Sign in", "is a web page"),
        ("a.txt", "<SAMI><BODY><SYNC Start=0><P>Sand it.", "is SAMI"),
        ("a.txt", "{0}{25}Sand it.", "is MicroDVD"),
        ("a.pdf", "%PDF-1.7", "is a PDF"),
        ("a.docx", "Sand it.", "is not a Word document"),
        ("a.json", '{"title": "Sand it"}', "is JSON, but not a transcript"),
        ("a.json", '{"segments": [{"start": 0, "words": "Sand it"}]}', "is JSON, but not"),
        ("a.txt", '{"segments": [{"start": 0, "te', "is not valid JSON"),
        ("a.json", '{"text": "half \\ud800"}', "is not valid JSON"),
        ("a.xml", "<notes>Sand it.</notes>", r"is XML \(<notes>\), but not TTML"),
        ("a.xml", '<!DOCTYPE tt [<!ENTITY a "b">]><tt>&a;</tt>', "its XML cannot be read"),
        ("a.ttml", ttml('<p begin="soon">{x}</p>'), "its times cannot be read"),
        ("a.tsv", "0\t4\tSand it.", "has no start and text columns"),
        ("a.csv", "start,end,text\n0,4,Sand it, then wipe it.", "line 2: has more cells"),
        ("a.csv", "start,end,text\nsoon,4,Sand it.", "line 2: 'soon' is not a time"),
        ("a.srt", srt("Sand", "it").replace("02,000 -", "O2,000 -"), "line 6: its times"),
        ("a.srt", "Sand it.", "cannot be read as subtitles"),
    ],
)
def test_what_is_not_understood_is_refused_by_its_name(read, name, text, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(text, name)


@given(
    st.sampled_from(list(FILES)),
    st.integers(0, 400),
    st.integers(0, 20),
    st.text('\n\t ",.:;<>[]{}-09e', max_size=4),
)
def test_a_damaged_file_gives_sound_times_or_an_error(tmp_path_factory, name, at, cut, extra):
    path = tmp_path_factory.mktemp("damaged") / name
    path.write_text(FILES[name][:at] + extra + FILES[name][at + cut :], encoding="utf-8")
    with suppress(InputError):
        segments = read_transcript(path, "file").segments
        assert all(0 <= s.start <= s.end <= limits.SECONDS and s.text for s in segments)
