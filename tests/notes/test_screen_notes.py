import pytest
from builders import srt
from terminal import Terminal

import stepgist
from stepgist.notes.screen_notes import with_exact_forms, with_screen
from stepgist.notes.spoken_forms import with_exact_form
from stepgist.results import Segment, Slide, Step, Transcript
from stepgist.vision.screen.values import Box, Entry, Popup, Screen, Span


def said(*lines):
    """Each line takes four seconds."""
    segments = [Segment(start=4 * n, end=4 * n + 4, text=text) for n, text in enumerate(lines)]
    steps = [Step(start=s.start, end=s.end, text=s.text.rstrip(".")) for s in segments]
    return steps, Transcript.from_segments("sidecar", segments)


def typed(text, end, **changes):
    return Entry(text, end - 1, end, Span(end, end + 10))._replace(**changes)


def noted(steps, transcript, *entries, read_popup=None, **seen):
    return with_screen(steps, transcript, Screen(entries, **seen), read_popup)


@pytest.mark.parametrize(
    ("spoken", "shown", "expected"),
    [
        ("Type echo space dollar in capital SHELL now", "echo $SHELL", "Type echo $SHELL now"),
        ("Type ls minus minus d, then wait", "ls -d", "Type ls -d, then wait"),
        ("Run dot slash build dot sh.", "./build.sh", "Run ./build.sh."),
        ("Run git add dot.", "git add .", "Run git add ."),
        ("Run get comet now", "git commit", "Run git commit now"),
        ("Run dokker compose up", "docker compose up", "Run docker compose up"),
        ("Run npm uninstall vue", "npm install vue", "Run npm uninstall vue"),
        ("Set timeout 500", "timeout 50", "Set timeout 500"),
        ("Get the tools", "ls", "Get the tools"),
    ],
)
def test_only_what_sounds_the_same_takes_the_exact_form(spoken, shown, expected):
    assert with_exact_form(spoken, shown) == expected


def test_a_command_goes_to_the_note_that_dictates_it_or_else_to_the_one_spoken_meanwhile():
    steps, transcript = said("Type git space status.", "It takes a moment.", "Now we list them.")
    notes = noted(steps, transcript, typed("git status", 6), typed("ls -a", 11))
    assert [(note.text, note.screen) for note in notes] == [
        ("Type git status", ["git status"]),
        ("It takes a moment", []),
        ("Now we list them", ["ls -a"]),
    ]


def test_a_skipped_line_or_a_silence_gets_a_note_for_its_command():
    steps, transcript = said("Open a shell.", "now we list them.", "That is all.")
    notes = noted(steps[::2], transcript, typed("ls -a", 7), typed("exit", 30))
    assert [(note.start, note.text, note.evidence, note.screen) for note in notes[1::2]] == [
        (4, "Now we list them", "now we list them.", ["ls -a"]),
        (29, "exit", None, ["exit"]),
    ]


def test_an_unconfirmed_entry_needs_speech():
    steps, transcript = said("Type htop to see it.")
    for text, expected in (("htop", ["htop"]), ("hto", [])):
        assert noted(steps, transcript, typed(text, 3, is_confirmed=False))[0].screen == expected


def test_a_warning_keeps_its_words():
    [step], transcript = said("Never run rm -rf /tmp.")
    warning = step.model_copy(update={"kind": "warning"})
    assert noted([warning], transcript, typed("rm -rf ./tmp", 3))[0].text == step.text


def test_notes_without_times_are_left_alone():
    steps = [Step(text="Type ls")]
    assert noted(steps, Transcript(text="Type ls"), typed("ls", 1)) == steps


def test_a_menu_is_read_only_for_a_choice_that_names_its_item():
    steps, transcript = said("Here is the menu.", "Choose save as from it.")
    popups = [Popup(Span(n, n + 2), Box(0, 0, 9, 9)) for n in (1, 5)]
    shown = {popups[1]: ["Open", "Sava As", "Save As"]}
    notes = noted(steps, transcript, popups=popups, read_popup=shown.__getitem__)
    assert [(note.text, note.screen) for note in notes][1] == (
        "Choose Save As from it",
        ["Save As"],
    )


def test_key_frames_show_the_whole_command_and_the_whole_slide():
    steps, transcript = said("Open a shell.", "Type git status.", "Merge early.", "Look at me.")
    entry = Entry("git status", 3.5, 6, Span(6, 8))
    stills = [Span(0, 6.2), Span(6.5, 8), Span(8.2, 9), Span(9.2, 11.2), Span(11.3, 12)]
    slides = [Slide(start=8.2, end=11.2), Slide(start=11.3, end=12)]
    first, command, slide, camera = noted(steps, transcript, entry, stills=stills, slides=slides)
    assert first.frame_time < entry.start
    assert 6.5 < command.frame_time < 8
    assert 9.2 < slide.frame_time < 11.2
    assert camera.frame_time is None


def test_summarize_reads_the_command_whichever_model_writes(painter, tmp_path):
    video = Terminal().type("git status").enter("clean").wait(3).save(tmp_path / "a.mp4").path
    lines = [
        "Type git space status and press enter.",
        *["Then paint the whole fence red again."] * 2,
    ]
    video.with_suffix(".srt").write_text(srt(*lines))
    [note] = [step for step in stepgist.summarize(video, model=painter).steps if step.screen]
    assert note.screen == ["git status"]
    assert note.frame_time >= 2.1


def test_a_summary_has_the_commands_as_shown():
    steps = [Step(text="Type it", screen=["man man", "man -k cat"])]
    spoken = "Covers typing Man Space Man, and typing man space minus K space cat."
    assert with_exact_forms(spoken, steps) == "Covers typing man man, and typing man -k cat."


def test_a_skipped_line_that_forbids_its_command_becomes_a_warning():
    steps, transcript = said("Open a shell.", "Please do not", "run git clean here.", "Goodbye.")
    notes = noted(steps[::3], transcript, typed("git clean", 11))
    assert (notes[1].kind, notes[1].text) == ("warning", "Please do not run git clean here")


@pytest.mark.parametrize(
    ("stage", "error"),
    [
        ("inputs.media_reader.scan_screen", RuntimeError("no text model")),
        ("notes.pipeline.with_screen", stepgist.InputError("a menu cannot be decoded")),
    ],
)
def test_the_notes_survive_a_screen_that_cannot_be_read(
    painter, tmp_path, monkeypatch, stage, error
):
    def failing(*_):
        raise error

    monkeypatch.setattr(f"stepgist.{stage}", failing)
    video = Terminal().wait(3).save(tmp_path / "a.mp4").path
    video.with_suffix(".srt").write_text(
        srt(
            "Sand the old wood first, and wipe it.",
            "Then paint the whole fence red, with care.",
            "Let it dry in the sun.",
        )
    )
    result = stepgist.summarize(video, model=painter)
    assert result.steps
    assert [warning.code for warning in result.warnings] == ["screen-unread"]
