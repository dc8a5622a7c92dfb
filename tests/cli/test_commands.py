import json
import subprocess
import sys
import tomllib

import pytest
import tomli_w
from builders import lesson, tiny_recipe

from stepgist.library.search import vectors


@pytest.mark.usefixtures("real_worker")
def test_summarize_prints_only_the_result(command, painter, tmp_path):
    run = command("summarize", lesson(tmp_path, "red"), "--model", painter)
    assert (run.status, run.out) == (
        0,
        "Paint red\n\nPaint it red.\n\n  1. 0:00  Sand it\n  2. 0:01  Wipe it\n",
    )
    assert all(line.startswith(("red.mp4: ", "Preparing ")) for line in run.err.splitlines())


@pytest.mark.usefixtures("real_worker")
def test_json_has_a_line_for_each_input_and_failures_set_the_status(command, painter, tmp_path):
    inputs = [tmp_path / "gone.mp4", lesson(tmp_path, "blue")]
    run = command(
        "summarize", *inputs, "--model", painter, "--format", "json", "-o", tmp_path / "out"
    )
    failed, done = map(json.loads, run.out.splitlines())
    assert (run.status, failed["error"]["code"], done["summary"]) == (
        1,
        "not-found",
        "Paint it blue.",
    )
    assert json.loads((tmp_path / "out/blue.mp4.json").read_text()) == done
    assert (tmp_path / "out/blue.mp4.md").read_text().startswith("# Paint blue\n")


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("summarize gone.mp4 --model {model}", 1, "gone.mp4: no such file. Check the path."),
        ("summarize a.mp4 --model nowhere", 1, "nowhere: is not a stepgist model"),
        ("summarize a.mp4 b.mp4 --transcript a.srt --model {model}", 2, "belongs to one video"),
        ("summarize a.mp4 --device tpu --model {model}", 2, "tpu: no such device"),
        ("train a.jsonl -o out --preset other", 2, "other: no such preset"),
        ("train a.jsonl -o out", 2, "Name a preset"),
        ("train a.jsonl -o out --preset ready --set lr=1", 2, "lr: no such setting"),
        ("evaluate gone.jsonl --model {model}", 1, "gone.jsonl: no such file"),
    ],
)
def test_an_expected_failure_is_one_line(command, painter, arguments, status, message):
    run = command(*(word.format(model=painter) for word in arguments.split()))
    [line] = run.err.splitlines()
    assert (run.status, run.out) == (status, "")
    assert line.startswith("error: ")
    assert message in line


def test_extract_train_and_evaluate(command, bart, siglip, lessons, tmp_path, empty_cache):
    run = command("extract", lessons, "--encoder", siglip, "--frame-count", 4)
    assert (run.status, run.out) == (0, "294 records: 294 with words, 294 with frames\n")
    extracted = sorted(empty_cache.rglob("*.npy"))
    recipe = tiny_recipe(bart, frames__encoder=str(siglip), train__batch_size=48)
    (tmp_path / "tiny.toml").write_text(tomli_w.dumps(recipe.model_dump(exclude_none=True)))
    model, config = tmp_path / "model", ["--config", tmp_path / "tiny.toml"]
    run = command(
        "train", lessons, "--preset", "clipsum", "-o", model, *config, "--set", "train.epochs=1"
    )
    assert (run.status, run.out, run.err.count("validation ROUGE-1")) == (0, f"{model}\n", 1)
    assert sorted(empty_cache.rglob("*.npy")) == extracted

    saved = tmp_path / "predictions.jsonl"
    run = command("evaluate", lessons, "--model", model, "--format", "json", "--predictions", saved)
    assert {"rouge1", "rouge2", "rougeL"} <= json.loads(run.out).keys()
    assert len(saved.read_text().splitlines()) == json.loads(run.out)["records"] == 3


def test_presets(command):
    listed = dict(line.split(maxsplit=1) for line in command("presets").out.splitlines())
    assert len(listed) == 15
    assert "reconstruction" in listed["sffg"]
    assert "backbone" not in tomllib.loads(command("presets", "pg").out)
    assert tomllib.loads(command("presets", "clipsum").out)["fusion"]["layers"] == [5]


def test_help_imports_no_model_library():
    command = [sys.executable, "-X", "importtime", "-m", "stepgist", "--help"]
    run = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "summarize" in run.stdout
    imported = {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "transformers", "onnxruntime", "sacrebleu", "scipy"}
    assert {name for name in imported if name.startswith("stepgist.research.")} == {
        "stepgist.research.metrics",
        "stepgist.research.metrics.names",
    }


def test_the_cache_is_shown_and_cleared_of_its_own_files_only(
    command, painter, tmp_path, empty_cache
):
    command("summarize", lesson(tmp_path, "red"), "--model", painter)
    (empty_cache / "features/mine.npy").write_text("mine")
    assert command("cache").out.splitlines()[2].split()[:3] == ["features", "1", "files"]
    assert command("cache", "clear").status == 0
    assert [path.name for path in empty_cache.rglob("*.*")] == ["mine.npy"]


@pytest.mark.real_weights
def test_download_prepares_every_model(command, painter, bart, siglip, empty_cache):
    run = command("download", "--model", painter, "--speech-model", "openai/whisper-tiny")
    assert run.out.split() == [str(bart), str(siglip), "openai/whisper-tiny", vectors.MODEL]
    assert len(list(empty_cache.glob("graphs/*/warping.onnx"))) == 1


def test_a_prepared_model_runs_without_torch(command, painter, tmp_path):
    assert "Paint it red" in command("summarize", lesson(tmp_path, "red"), "--model", painter).out
    call = [sys.executable, "-X", "importtime", "-m", "stepgist", "summarize", "--model", painter]
    for needs_models in (True, False):
        video = lesson(tmp_path, "blue") if needs_models else tmp_path / "blue.mp4"
        run = subprocess.run([*call, video], capture_output=True, text=True, check=True)
        assert "Paint it blue" in run.stdout
        assert " torch\n" not in run.stderr
        assert (" onnxruntime\n" in run.stderr) == needs_models
