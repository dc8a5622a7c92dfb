import shutil

import numpy as np
import pytest
from builders import lesson, save_encoder, write_video

from stepgist.inputs.media_reader import MediaReader
from stepgist.media.container import probe
from stepgist.research.models.encoders.tower import TorchEncoder
from stepgist.settings import FrameSettings


def seen(video, encoder, count=4, cache=True):
    settings = FrameSettings(encoder=str(encoder), count=count)
    return MediaReader(settings, cache=cache).frames(probe(video)).features


def test_the_cache_follows_content_and_settings(tmp_path, siglip, empty_cache):
    def entries_after(video, count=4, encoder=siglip):
        seen(video, encoder, count)
        return len(list(empty_cache.rglob("*.npy")))

    video = lesson(tmp_path, "red")
    assert entries_after(video) == 1
    assert entries_after(shutil.copy(video, tmp_path / "renamed.mp4")) == 1
    assert entries_after(video, count=3) == 2
    assert entries_after(video, encoder=save_encoder(tmp_path / "other", "siglip", seed=1)) == 3
    assert entries_after(lesson(tmp_path, "blue", name="red")) == 4


@pytest.mark.parametrize(
    ("apart", "at_least", "count"),
    [(0, 0, 30), (15, 0, 12), (0.5, 0, 20), (0.1, 0, 30), (15, 40, 40)],
)
def test_how_many_frames_a_video_gives(tmp_path, siglip, apart, at_least, count):
    media = probe(write_video(tmp_path / "ten-seconds.mp4", [0] * 100))
    settings = FrameSettings(encoder=str(siglip), count=30, seconds_apart=apart)
    assert len(MediaReader(settings, cache=False).frames(media, at_least)) == count


def test_a_cached_video_is_not_encoded_again(tmp_path, siglip, empty_cache, monkeypatch):
    video = lesson(tmp_path, "red")
    uncached = seen(video, siglip, cache=False)
    assert not empty_cache.exists()
    seen(video, siglip)
    monkeypatch.delattr(TorchEncoder, "encode")
    assert np.array_equal(seen(video, siglip), uncached)
