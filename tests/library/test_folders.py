import csv
import errno
import json
import os
import random
import shutil
import subprocess
import sys
import time

import background
import psutil
import pytest
from builders import COLOURS, SPEECH, lesson, srt, write_manifest
from PIL import Image

from stepgist.notes.pipeline import Pipeline


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course/week 2").mkdir(parents=True)
    for folder, colour in (("course", "red"), ("course", "blue"), ("course/week 2", "green")):
        lesson(tmp_path / folder, colour)
    return tmp_path / "course"


@pytest.fixture
def summarize(command, painter, course, tmp_path):
    def run(*options, source=course, out="out"):
        run = command("summarize", source, "--model", painter, "-o", tmp_path / out, *options)
        lines = run.err.splitlines()
        return run, [line.rpartition(":")[0] for line in lines if line.endswith(": summarizing")]

    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {
        str(path.relative_to(folder)): path.read_bytes()
        for path in files
        if ".stepgist" not in path.parts or "partial" in path.name
    }


@pytest.mark.usefixtures("real_worker")
def test_a_folder_gets_results_pictures_exports_and_an_index(summarize, course, tmp_path):
    (course / "=broken.mp4").touch()
    run, _ = summarize("--format=json")
    out = tmp_path / "out"
    assert (run.status, "1 of 4 done, 0:00:0" in run.err) == (1, True)
    green = json.loads(run.out.splitlines()[-1])
    assert green == json.loads((out / "week 2/green.mp4.json").read_text())
    for picture in (green["thumbnail"], *(step["frame"] for step in green["steps"])):
        assert Image.open(out / picture).getpixel((5, 5)) == pytest.approx(COLOURS["green"], abs=9)
    assert sorted(path.name.removeprefix("red.mp4") for path in out.glob("red*")) == (
        ".chapters.vtt .frames .json .md .transcript.srt .youtube.txt".split()
    )
    with (out / "index.csv").open(encoding="utf-8-sig") as file:
        rows = [
            (row["id"], row["title"], "is empty" in row["error"]) for row in csv.DictReader(file)
        ]
    assert rows == [
        ("'=broken.mp4", "", True),
        ("blue.mp4", "Paint blue", False),
        ("red.mp4", "Paint red", False),
        ("week 2/green.mp4", "Paint green", False),
    ]
    assert '"../course/week%202/green.mp4"' in (out / "index.html").read_text()


def test_a_rerun_does_only_what_changed(summarize, course, painter, tmp_path):
    (course / "late.mp4").touch()
    first, done = summarize()
    assert len(done) == 4
    again, done = summarize()
    assert (done, again.out) == (["late.mp4"], first.out)
    lesson(course, "red", "late")
    (course / "red.mp4").touch()
    assert summarize()[1] == ["late.mp4"]
    (course / "blue.srt").write_text(srt(SPEECH + "More."))
    (course / "red.en.srt").write_text(srt(SPEECH))
    lesson(course, "blue", "late")
    assert summarize()[1] == ["blue.mp4", "late.mp4", "red.mp4"]
    (tmp_path / "out/red.mp4.md").unlink()
    assert (summarize()[1], (tmp_path / "out/red.mp4.md").exists()) == ([], True)
    shutil.rmtree(tmp_path / "out/red.mp4.frames")
    assert summarize()[1] == ["red.mp4"]
    moved = course.rename(tmp_path / "moved")
    assert summarize(source=moved)[1] == []
    assert (
        "course"
        not in (tmp_path / "out/red.mp4.json").read_text()
        + (tmp_path / "out/index.html").read_text()
    )
    assert len(summarize("--length=short", source=moved)[1]) == 4
    other = shutil.copytree(painter, tmp_path / "other")
    assert summarize("--length=short", "--model", other, source=moved)[1] == []
    (other / "config.json").write_text(
        (other / "config.json").read_text().replace('"beams": 2', '"beams": 1')
    )
    assert len(summarize("--length=short", "--model", other, source=moved)[1]) == 4


def test_a_finished_folder_reruns_without_torch(summarize, course, painter, tmp_path):
    first, _ = summarize()
    arguments = ["summarize", course, "--model", painter, "-o", tmp_path / "out"]
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "stepgist", *arguments],
        capture_output=True,
        text=True,
    )
    assert (run.returncode, run.stdout) == (0, first.out)
    assert " torch\n" not in run.stderr


def test_results_beside_the_videos_overwrite_nothing(summarize, course):
    (course / "red.mp4.md").write_text("My notes")
    assert summarize(out="course")[1] == ["blue.mp4", "red.mp4 (2)", "week 2/green.mp4"]
    assert summarize(out="course")[1] == []
    assert (course / "red.mp4.md").read_text() == "My notes"
    (course / "index.html").write_text("My site")
    assert summarize(out="course")[0].status == 2
    assert (course / "index.html").read_text() == "My site"


def test_two_courses_with_the_same_names_share_a_folder(summarize, tmp_path):
    (tmp_path / "second").mkdir()
    lesson(tmp_path / "second", "blue", "red")
    summarize()
    assert summarize(source=tmp_path / "second")[1] == ["red.mp4 (2)"]
    assert summarize()[1] == summarize(source=tmp_path / "second")[1] == []
    assert len((tmp_path / "out/index.csv").read_text().split("Paint it")) == 5


@pytest.mark.parametrize("writes", [0, 2, 5, 6])
def test_a_full_disk_is_one_line_and_loses_nothing(summarize, tmp_path, monkeypatch, writes):
    summarize(out="unbroken"), summarize()
    before, sync, allowed = contents(tmp_path / "out"), os.fsync, iter(range(writes))

    def full(file):
        if next(allowed, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(file)

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        run, _ = summarize("--no-cache")
    assert (run.status, run.err.count("error")) == (1, 1)
    assert "(No space left on device). Free some disk space" in run.err.splitlines()[-1]
    assert contents(tmp_path / "out") == before
    assert summarize()[0].status == 0
    assert contents(tmp_path / "out") == contents(tmp_path / "unbroken")


def test_an_unreadable_input_fails_alone(summarize, monkeypatch):
    original = Pipeline.summarize_batch

    def flaky(pipeline, items, request):
        if items[0].record.id == "blue.mp4":
            raise OSError(errno.EIO, "Input/output error")
        return original(pipeline, items, request)

    monkeypatch.setattr(Pipeline, "summarize_batch", flaky)
    run, _ = summarize("--format=json")
    errors = [json.loads(line)["error"] for line in run.out.splitlines()]
    assert [error and error["code"] for error in errors] == ["unreadable", None, None]


@pytest.fixture
def many(course):
    for number in range(12):
        lesson(course, list(COLOURS)[number % 3], f"more {number}")
    return 15


@pytest.fixture
def in_background(course, painter, tmp_path):
    arguments = ["summarize", course, "--model", painter, "-o", tmp_path / "out"]
    return lambda log="log": background.start(arguments, tmp_path / log)


def picture_count(folder):
    """Unlike `Path.rglob`, `os.walk` skips a folder that a run removes meanwhile."""
    return sum(name.endswith(".jpg") for _, _, names in os.walk(folder) for name in names)


def test_a_run_killed_ten_times_ends_as_an_unbroken_one(
    summarize, in_background, many, tmp_path, empty_cache
):
    summarize(out="unbroken")
    shutil.rmtree(empty_cache)
    rng, out = random.Random(0), tmp_path / "out"
    for _ in range(10):
        written, process = picture_count(out), in_background()
        while process.is_alive() and picture_count(out) == written:
            time.sleep(0.001)
        time.sleep(rng.choice([0.005, 0.05]) * rng.random())
        process.kill()
        process.join()
        for path in out.rglob("[!.]*.json"):
            json.loads(path.read_text())
    assert summarize()[0].status == 0
    assert contents(out) == contents(tmp_path / "unbroken")
    assert not list(empty_cache.rglob(".partial*"))


def test_two_runs_share_the_work(summarize, in_background, many, tmp_path, empty_cache):
    for process in [in_background("first"), in_background("second")]:
        process.join(120)
    logs = [(tmp_path / name).read_text() for name in ("first", "second")]
    assert [log.count("==>") for log in logs] == [many, many]
    assert sum(log.count(": summarizing") for log in logs) == many
    summarize(out="alone")
    assert contents(tmp_path / "out") == contents(tmp_path / "alone")


def test_ray_gives_the_local_results_though_a_worker_is_killed(
    summarize, many, course, painter, tmp_path
):
    (course / "empty.mp4").touch()
    local, _ = summarize("--format=json", out="local")
    arguments = [course, "--model", painter, "-o", tmp_path / "ray", "--format=json"]
    command = [sys.executable, "-m", "stepgist", "summarize", "--ray=local", "--worker-cores=1"]
    with subprocess.Popen([*command, *arguments], stdout=subprocess.PIPE, text=True) as run:
        lines = [run.stdout.readline()]
        children = psutil.Process(run.pid).children(recursive=True)
        next(child for child in children if child.name().startswith("ray::MapWorker")).kill()
        lines += run.stdout.readlines()
    assert (run.returncode, sorted(lines)) == (1, sorted(local.out.splitlines(keepends=True)))
    assert contents(tmp_path / "ray") == contents(tmp_path / "local")


def test_extract_on_ray_fills_the_cache(siglip, course, tmp_path, empty_cache):
    rows = [{"id": name, "video": f"{name}.mp4"} for name in ("red", "blue")]
    arguments = [write_manifest(course / "a.jsonl", rows), "--encoder", siglip, "--ray=local"]
    run = subprocess.run(
        [sys.executable, "-m", "stepgist", "extract", *arguments], capture_output=True, text=True
    )
    assert run.stdout == "2 records: 2 with words, 2 with frames\n", run.stderr
    assert len(list(empty_cache.rglob("*.npy"))) == 2


def test_videos_in_groups_get_the_results_that_they_get_alone(
    summarize, course, tmp_path, monkeypatch
):
    """As on a GPU. The empty file fails its group, whose videos are then tried one by one."""
    for number in range(3):
        lesson(course, "red", f"more {number}")
    (course / "week 2/late.mp4").touch()
    alone, _ = summarize(out="alone")
    sizes, original = [], Pipeline.summarize_batch
    monkeypatch.setattr("stepgist.library.run.may_use_gpu", lambda _: True)
    monkeypatch.setattr(
        Pipeline,
        "summarize_batch",
        lambda s, items, r: sizes.append(len(items)) or original(s, items, r),
    )
    grouped, _ = summarize(out="grouped")
    assert sizes == [4, 3, 1, 1, 1]
    assert (grouped.status, grouped.out) == (1, alone.out)
    assert contents(tmp_path / "grouped") == contents(tmp_path / "alone")


def test_without_an_output_folder_the_cache_keeps_results(command, painter, tmp_path):
    def works(*options):
        run = command("summarize", video, "--model", painter, *options)
        assert "Paint it" in run.out
        return "summarizing" in run.err

    video = lesson(tmp_path, "red")
    assert [works("--no-cache"), works(), works(), works("--no-cache")] == [True, True, False, True]
    assert works("--length=long")
    video.with_suffix(".srt").write_text(srt(SPEECH + "Then rest."))
    assert works()
    lesson(tmp_path, "blue", "red")
    assert "blue" in command("summarize", video, "--model", painter).out
