import pytest

from stepgist import StorageError
from stepgist.storage import atomic_path, write_text


def test_a_failed_write_keeps_the_old_file(tmp_path):
    write_text(tmp_path / "a.json", "old")
    with (
        pytest.raises(StorageError, match="disk full"),
        atomic_path(tmp_path / "a.json") as scratch,
    ):
        scratch.write_text("half")
        raise OSError("disk full")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
