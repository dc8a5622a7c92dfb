"""Random sequences of what a person may do, against one output folder."""

import json
import os
import random
from contextlib import suppress
from itertools import count
from pathlib import Path

import pytest
from fakes import edit, read, replace, save_table, table, write

NOTES = Path("notes")


class Killed(BaseException):
    pass


class Keeper:
    """Acts at random, and remembers what must still be there."""

    def __init__(self, seed, command, monkeypatch):
        self.rng, self.command, self.monkeypatch = random.Random(seed), command, monkeypatch
        self.numbers = count()
        # Each course has a video of the same name, whose title is the course's first name.
        self.courses = {name: Path(name) for name in ("fence", "shelf", "door")}
        for name, folder in self.courses.items():
            write(folder / "01.mp4", name)
        self.length = "normal"
        self.results = {}
        self.edited = {}
        self.owners = {}

    def summarize(self):
        names = self.rng.sample(sorted(self.courses), self.rng.randint(1, 2))
        folders = [self.rng.choice([Path, Path.resolve])(self.courses[name]) for name in names]
        options = ["-o", NOTES, "--format=json", f"--length={self.length}"]
        finished = self.command("summarize", *folders, *options)
        assert finished.status == 0, finished.err
        printed = [json.loads(line) for line in finished.out.splitlines()]
        assert sorted(result["title"] for result in printed) == sorted(names)
        for result in printed:
            path = NOTES / f"{result['id']}.json"
            assert self.results.setdefault(result["title"], path) == path
            assert path in self.edited or self.length in result["summary"]
        self.check_finished_run()

    def kill(self):
        """From one write on, nothing more reaches the disk, not even in clean-up."""
        allowed = iter(range(self.rng.randrange(14)))

        def sync(_):
            if next(allowed, None) is None:
                raise Killed

        with self.monkeypatch.context() as patch, suppress(Killed):
            patch.setattr(os, "fsync", sync)
            self.summarize()

    def correct(self):
        if path := self.any_of(self.results.values()):
            edit(path, summary=f"Corrected {next(self.numbers)}")
            self.edited[path] = path.read_bytes()

    def edit_another_file(self):
        if path := self.any_of([*NOTES.glob("*.md"), *NOTES.glob("*.new*.json")]):
            replace(path, "Sand it", f"Sand it {next(self.numbers)}")
            self.edited[path] = path.read_bytes()

    def fill_in_a_column(self):
        if (NOTES / "index.csv").exists() and (rows := table()):
            self.owners[self.rng.choice(rows)["id"]] = f"Owner {next(self.numbers)}"
            save_table([row | {"owner": self.owners.get(row["id"], "")} for row in rows])

    def move(self):
        name = self.rng.choice(sorted(self.courses))
        self.courses[name] = self.courses[name].rename(f"moved {next(self.numbers)}")

    def delete_a_result(self):
        if name := self.any_of(self.results):
            self.results[name].unlink()
            self.edited.pop(self.results.pop(name), None)

    def delete_another_file(self):
        files = [*NOTES.rglob("*.jpg"), *NOTES.glob("*.md"), *NOTES.glob("*.new*.json")]
        if path := self.any_of(files):
            path.unlink()
            self.edited.pop(path, None)

    def change_options(self):
        self.length = self.rng.choice(["short", "normal", "long"])

    def add_subtitles(self):
        folder = self.rng.choice(sorted(self.courses.values()))
        write(folder / "01.srt", f"words {next(self.numbers)}")

    def any_of(self, choices):
        return self.rng.choice(sorted(choices) or [None])

    def check(self):
        assert {path: path.read_bytes() for path in self.edited} == self.edited
        for name, path in self.results.items():
            assert json.loads(read(path))["title"] == name
        if self.owners:
            assert {row["id"]: row["owner"] for row in table() if row["owner"]} == self.owners

    def check_finished_run(self):
        """Everything is listed once and follows its JSON, and no kill has passed for an edit."""
        rows = [row for row in table() if row["title"]]
        listed = {row["title"]: row["summary"] for row in rows}
        assert len(listed) == len(rows)
        for name, path in self.results.items():
            summary = json.loads(read(path))["summary"]
            assert listed[name] == summary
            assert summary in read(path.with_suffix(".youtube.txt"))
            for suffix in (".json", ".md"):
                related = [p for p in self.edited if p.name.startswith(f"{path.stem}.")]
                if not any(p.suffix == suffix for p in related):
                    assert not path.with_suffix(f".new{suffix}").exists()


ACTIONS = [
    *[Keeper.summarize, Keeper.kill] * 3,
    *[Keeper.change_options] * 2,
    Keeper.correct,
    Keeper.edit_another_file,
    Keeper.fill_in_a_column,
    Keeper.move,
    Keeper.delete_a_result,
    Keeper.delete_another_file,
    Keeper.add_subtitles,
]


@pytest.mark.usefixtures("fake_worker")
@pytest.mark.parametrize("seed", range(8))
def test_no_edit_and_no_result_is_ever_lost(seed, command, monkeypatch):
    keeper = Keeper(seed, command, monkeypatch)
    for action in [*keeper.rng.choices(ACTIONS, k=50), Keeper.summarize]:
        action(keeper)
        keeper.check()
