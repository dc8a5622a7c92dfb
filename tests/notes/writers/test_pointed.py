"""A tiny pointer and ClipSum, trained by the ready recipe, on the shipped engine."""

import json
import shutil

import numpy as np
import pytest
import torch
from builders import save_bert, srt, timed, tiny_settings, write_manifest, write_video

import stepgist
from stepgist.notes.lesson import Lesson
from stepgist.notes.loading import load_tagger
from stepgist.notes.model_folder import POINTER, open_folder
from stepgist.notes.writers import pointed
from stepgist.research.training import pointer
from stepgist.results import ChapterMark, Transcript

LINES = {
    "Today we paint the fence.": None,
    "My dog loves this sunny garden.": None,
    "Thanks for watching, my friends.": None,
    "So you want to sand the old wood first.": "step",
    "Wipe off the dust with a cloth.": "step",
    "The fumes can make you dizzy.": "warning",
    "Primer seals the open grain.": "point",
}
NOTES = [
    ("step", "Sand the old wood first"),
    ("step", "Wipe off the dust with a cloth"),
    ("warning", "The fumes can make you dizzy"),
    ("point", "Primer seals the open grain"),
]
OVERVIEW = "Today we paint the fence. Covers the old wood first and the dust with a cloth."


def record(number, split):
    lines = np.random.default_rng(number).permutation(list(LINES)).tolist()
    # The spans count the leading space too.
    text = " " + " ".join(lines)
    notes = [
        {
            "kind": LINES[line],
            "text": line,
            "span": [text.index(line), text.index(line) + len(line)],
        }
        for line in lines
        if LINES[line]
    ]
    labels = {"title": "Paint the fence", "overview": OVERVIEW, "notes": notes, "needs": ["cloth"]}
    return {"id": number, "split": split, "transcript": text, **labels}


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    splits = ["train"] * 40 + ["validation"] * 2 + ["test"] * 3
    rows = [record(number, split) for number, split in enumerate(splits)]
    rows.append({"id": "chat", "split": "train", "transcript": next(iter(LINES)), "notes": []})
    return write_manifest(tmp_path_factory.mktemp("notes") / "notes.jsonl", rows)


@pytest.fixture(scope="module")
def recipe(tmp_path_factory, bart):
    return tiny_settings(
        bart,
        pointer__backbone=str(save_bert(tmp_path_factory.mktemp("bert"), " ".join(LINES))),
        pointer__epochs=6,
        pointer__lr=5e-3,
        lora__rank=0,
        text__source_tokens=160,
        text__target_tokens=48,
        decoding__faithful=True,
        train__epochs=5,
        train__batch_size=1,
        train__warmup_steps=0,
        train__lr=5e-3,
    )


@pytest.fixture(scope="module")
def quoter(tmp_path_factory, manifest, recipe):
    folder = tmp_path_factory.mktemp("quoter")
    return stepgist.train([manifest], folder, preset="ready", settings=recipe)


def test_a_video_gets_quoted_notes_with_their_times_and_a_checked_summary(quoter, tmp_path):
    video = write_video(tmp_path / "fence.mp4", [0] * 140)
    video.with_suffix(".srt").write_text(srt(*LINES))
    result = stepgist.summarize(video, model=quoter)
    assert (result.title, result.summary, result.needs) == ("Paint the fence", OVERVIEW, ["cloth"])
    assert [(step.kind, step.text) for step in result.steps] == NOTES
    assert [step.evidence for step in result.steps] == list(LINES)[3:]
    times = [(step.start, step.frame_time, step.end) for step in result.steps]
    assert times == [(6, 7, 8), (8, 9, 10), (10, 11, 12), (12, 13, 14)]


def test_a_transcript_of_many_windows_is_read_to_its_end(quoter, tmp_path):
    # Each round differs, or it would be read as a loop.
    chat, told = list(LINES)[:3], list(LINES)[3:]
    rounds = (
        line for n in range(40) for line in (*np.random.default_rng(n).permutation(chat), *told)
    )
    (tmp_path / "long.txt").write_text(" ".join(rounds))
    steps = stepgist.summarize(tmp_path / "long.txt", model=quoter).steps
    assert [step.text for step in steps if step.kind == "step"] == [t for _, t in NOTES[:2]] * 40
    assert {step.start for step in steps} == {None}


def test_the_int8_pointer_tags_as_torch_does(quoter):
    folder, words = (
        open_folder(quoter),
        [*" ".join(list(LINES) * 12).split(), "[SEP]", "?!", "é" * 900],
    )
    int8, exact = (load_tagger(folder, "cpu", onnx)(words) for onnx in (True, False))
    assert all(np.abs(a - b).max() < 0.05 for a, b in zip(int8, exact, strict=True))


def test_an_authors_chapters_are_kept_even_where_nothing_is_said(quoter):
    cues, starts = timed(" ".join(LINES), " ".join(LINES))
    marks = [
        ChapterMark(start=0, title="Preparing"),
        ChapterMark(start=starts[1]),
        ChapterMark(start=90, title="Credits"),
    ]
    lesson = Lesson(Transcript.from_segments("file", cues), None, 99, marks)
    [notes] = stepgist.load(quoter)._pipeline.writer("normal").summarize_batch([lesson])
    assert [(c.start, c.end, c.title) for c in notes.chapters] == [
        (0, starts[1], "Preparing"),
        # Only its two steps are noted again, which are too few to name a task by.
        (starts[1], 90, "Fence"),
        (90, 99, "Credits"),
    ]
    assert (notes.chapters[0].summary, notes.chapters[2].summary) == (OVERVIEW, None)
    assert notes.summary == OVERVIEW


def test_evaluate_reports_the_notes(quoter, manifest, command):
    done = command("evaluate", manifest, "--model", quoter, "--format", "json")
    scores = json.loads(done.out)
    kept = 100 * sum(len(text.split()) for _, text in NOTES) / len(" ".join(LINES).split())
    expected = {"records": 3, "notes_found": 100, "warnings_found": 100, "words_kept": kept}
    assert (scores["notes"], scores["rouge1"]) == (pytest.approx(expected), 100)
    assert "warnings_found  100.0%" in command("evaluate", manifest, "--model", quoter).out


def test_a_house_style_changes_the_summary_and_keeps_the_notes(quoter, tmp_path, caplog):
    style = {"summary": "Paint it blue then.", "transcript": " ".join(LINES)}
    rows = [{"id": n, **style} for n in range(30)]
    house = stepgist.train(
        [write_manifest(tmp_path / "a.jsonl", rows)], tmp_path / "house", start_from=quoter
    )
    (tmp_path / "talk.txt").write_text(style["transcript"])
    result = stepgist.summarize(tmp_path / "talk.txt", model=house)
    assert result.summary == style["summary"]
    assert [(step.kind, step.text) for step in result.steps] == NOTES
    assert "will not be checked" in caplog.text


def test_notes_without_summaries_train_the_pointer_alone(quoter, tmp_path):
    rows = [record(number, "train") | {"overview": None} for number in range(20)]
    for note in (note for row in rows for note in row["notes"]):
        note["kind"] = "point"
    notes = write_manifest(tmp_path / "a.jsonl", rows)
    model = stepgist.train([notes], tmp_path / "model", start_from=quoter)
    (tmp_path / "talk.txt").write_text(" ".join(LINES))
    result = stepgist.summarize(tmp_path / "talk.txt", model=model)
    assert {step.kind for step in result.steps} == {"point"}
    torch.testing.assert_close(*(open_folder(own).read_weights() for own in (model, quoter)))


def test_a_pointer_that_was_stopped_resumes_to_the_same_weights(quoter, manifest, recipe, tmp_path):
    settings = recipe | {"train.checkpoint_minutes": 0, "train.epochs": 1}
    loss, steps = pointer._loss, []

    def failing(*arguments):
        steps.append(1)
        if len(steps) == 4:
            raise KeyboardInterrupt
        return loss(*arguments)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pointer, "_loss", failing)
        with pytest.raises(KeyboardInterrupt):
            stepgist.train([manifest], tmp_path, preset="ready", settings=settings)
        stepgist.train([manifest], tmp_path, preset="ready", settings=settings)
    assert len(steps) == 6 * 11 + 1
    torch.testing.assert_close(*(open_folder(f).read_weights(POINTER) for f in (tmp_path, quoter)))
    assert not list(tmp_path.glob("*.pt"))


def test_a_missing_pointer_is_named(quoter, tmp_path):
    copy = shutil.copytree(quoter, tmp_path / "copy", ignore=shutil.ignore_patterns(POINTER))
    with pytest.raises(stepgist.ModelError, match=r"pointer\.safetensors: is missing"):
        stepgist.load(copy)


@pytest.mark.parametrize("span", [[5, 900], [7, 3], [0, 1]])
def test_a_span_that_cites_no_words_is_refused_with_its_line(tmp_path, span):
    row = record(0, "train") | {"notes": [{"text": "Sand it", "span": span}]}
    with pytest.raises(stepgist.InputError, match="line 1: note 1 cites no words"):
        stepgist.train(
            [write_manifest(tmp_path / "a.jsonl", [row])], tmp_path / "m", preset="ready"
        )


def test_evaluate_reads_a_video_with_its_chapters_as_summarize_does(quoter, tmp_path, monkeypatch):
    plans, plan = [], pointed.plan_chapters
    monkeypatch.setattr(pointed, "plan_chapters", lambda *a: plans.append(a[0]) or plan(*a))
    video = write_video(tmp_path / "fence.mp4", [0] * 140)
    video.with_suffix(".srt").write_text(srt(*LINES))
    row = {"id": "fence", "video": video.name, "summary": OVERVIEW}
    scored = stepgist.evaluate(write_manifest(tmp_path / "a.jsonl", [row]), quoter)
    assert scored.predictions == {"fence": stepgist.summarize(video, model=quoter).summary}
    evaluated, summarized = plans
    assert evaluated == summarized
    assert len(evaluated.transcript.segments) == len(LINES)
