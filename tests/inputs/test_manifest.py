import gzip
import json

import pytest
from builders import write_manifest

from stepgist import InputError
from stepgist.inputs.manifest import check_files, read_manifests

ROW = {
    "id": "7",
    "split": "train",
    "video": "clips/crème.mp4",
    "steps": ["Whisk, then bake", "Chill"],
}
TABLE = 'id,split,video,steps\n7,train,clips/crème.mp4,"Whisk, then bake\nChill"\n'


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps(ROW | {"id": 7, "other": 1, "title": None}).encode()),
        ("a.jsonl", ("\ufeff\r\n" + json.dumps(ROW, ensure_ascii=False) + "\r\n\r\n").encode()),
        ("a.jsonl.gz", gzip.compress(json.dumps(ROW).encode())),
        ("a.csv", TABLE.encode()),
        ("a.csv", TABLE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.csv", TABLE.replace("clips/", "clips\\").encode("utf-16")),
        ("a.CSV", f"My videos,,,\n\n{TABLE},,,\n".encode()),
        (
            "a.csv",
            ' ID ;Split;Video;Steps\n7;Train;clips/crème.mp4;"Whisk, then bake\nChill"'.encode(),
        ),
        (
            "a.tsv",
            f"id\tsplit\tvideo\tsteps\n7\ttrain\t{ROW['video']}\t{json.dumps(ROW['steps'])}".encode(),
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_form_gives_the_same_record(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    [record] = read_manifests([tmp_path / name])
    assert (record.id, record.split, record.steps) == ("7", "train", ROW["steps"])
    assert record.video == tmp_path / "clips" / "crème.mp4"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id": 1, "video": "a"}\n{"id": 2', "line 2: is not a JSON object"),
        (
            "a.jsonl",
            '{"id": 1, "video": "a"}\n\n{"id": "1", "video": "b"}',
            r"line 3: the id '1' is also at .*line 1",
        ),
        ("a.jsonl", '{"id": 1, "split": "later"}', "line 1: split"),
        ("a.jsonl", '{"transcript": "a"}', "line 1: id"),
        ("a.jsonl", '{"id": 1, "frames": ["a"], "frame_times": [1, 2]}', "differ in length"),
        ("a.jsonl", "\n", "holds no records"),
        ("a.csv", "name,file\n1,a.mp4", "has no header"),
        ("a.csv", "id,transcript\n1,Sand it, then paint", "line 2: has more cells"),
        ("a.csv", 'id,transcript\n1,"Sand it\n2,Paint it\n', "quote"),
        ("a.csv", "id,video\n1,a\n```", "line 3: has nothing but an id"),
        ("a.csv", "id,video,Video\n1,a,b", "two video columns"),
    ],
)
def test_a_fault_is_reported_with_its_line(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        read_manifests([tmp_path / name])


def test_a_missing_file_is_reported_with_its_line(tmp_path):
    records = read_manifests([write_manifest(tmp_path / "a.jsonl", [ROW])])
    with pytest.raises(InputError, match=r"line 1: .*crème\.mp4 does not exist"):
        check_files(records)


def test_real_manifests(data):
    assert len(read_manifests([data / "howto/test.jsonl"])) == 227
    assert sum(bool(r.frames) for r in read_manifests([data / "youcook2/test.jsonl"])) == 150


def test_cells_as_pandas_windows_and_the_web_fill_them(tmp_path):
    row = """a,Dev,\"\"\"clips\\a.mp4\"\"\",Sand\u00a0it.,"['Sand it', 'Wipe it']\""""
    (tmp_path / "a.csv").write_text(f"id,split,video,summary,steps\n{row}\n", encoding="utf-8")
    [record] = read_manifests([tmp_path / "a.csv"])
    assert (record.split, record.video) == ("validation", tmp_path / "clips/a.mp4")
    assert (record.summary, record.steps) == ("Sand it.", ["Sand it", "Wipe it"])


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"line_ratings": [{"rating": "key", "span": [0, 99]}]}, "rating 1 cites no words"),
        ({"line_ratings": [{"rating": "great", "span": [0, 4]}]}, "rating"),
        ({"subject_turns": [0, 99]}, "a turn lies after the last word"),
    ],
)
def test_ratings_and_turns_must_fit_the_transcript(tmp_path, labels, message):
    row = {"id": "a", "transcript": "Sand the wood.", "notes": []} | labels
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_manifests([write_manifest(tmp_path / "a.jsonl", [row])])


@pytest.mark.parametrize("remark", ["Shoot again", "[check] the sound", "3", "Too dark\nToo loud"])
def test_a_keepers_own_columns_are_not_labels(tmp_path, remark):
    path = tmp_path / "a.csv"
    path.write_text(f'id,transcript,Notes,ratings,turns\na,Sand the wood.,"{remark}",4.5,two\n')
    [record] = read_manifests([path])
    assert (record.transcript, record.notes) == ("Sand the wood.", None)


def test_notes_in_a_cell_are_read(tmp_path):
    path = tmp_path / "a.csv"
    note = {"kind": "step", "text": "Sand it", "span": [0, 4]}
    path.write_text(f'id,transcript,notes\na,Sand the wood.,"{[note]}"\nb,Hello.,[]\n')
    noted, unnoted = read_manifests([path])
    assert (noted.notes[0].text, unnoted.notes) == ("Sand it", [])
