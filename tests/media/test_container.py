import numpy as np
import pytest
from builders import write_video

from stepgist import InputError
from stepgist.media.audio import SAMPLE_RATE, audio_stretches, stream_audio
from stepgist.media.container import probe


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "no such file"),
        (b"", "is empty"),
        (b"<html>Sign in to download</html>", "not a video or audio file"),
        (b"ffconcat version 1.0\nfile neighbour.mp4\n", "not a video or audio file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    write_video(tmp_path / "neighbour.mp4", [0] * 3)
    if content is not None:
        (tmp_path / "talk.mp4").write_bytes(content)
    with pytest.raises(InputError, match=rf"talk\.mp4: .*{cause}"):
        probe(tmp_path / "talk.mp4")


def test_a_file_that_breaks_off_is_read_as_far_as_it_goes(data):
    media = probe(data / "videos/howto100m_craft_truncated.mp4")
    assert media.is_truncated
    assert media.duration == pytest.approx(58, abs=1)


@pytest.mark.parametrize("right", [1, -1], ids=["in phase", "opposite phase"])
def test_sound_is_mono_and_keeps_its_time(tmp_path, right):
    clock = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    tone = 0.5 * np.sin(2 * np.pi * 440 * clock) * (clock >= 1)
    audio = all_audio(probe(write_video(tmp_path / "a.mp4", [0] * 20, sound=[tone, right * tone])))
    assert len(audio) / SAMPLE_RATE == pytest.approx(2, abs=0.1)
    assert audio[:15_000].std() < 0.01
    assert audio[17_000:31_000].std() == pytest.approx(0.354, abs=0.03)


def all_audio(media):
    return np.concatenate(list(stream_audio(media)))


def test_long_sound_comes_in_stretches_cut_at_a_pause(tmp_path):
    clock = np.arange(50 * SAMPLE_RATE) / SAMPLE_RATE
    tone = np.sin(2000 * clock) * (np.abs(clock - 17) > 0.5) / 2
    media = probe(write_video(tmp_path / "a.mp4", [0] * 500, sound=[tone, tone]))
    starts, stretches = zip(*audio_stretches(media, 15), strict=True)
    assert starts == pytest.approx((0, 17), abs=0.5)
    assert np.array_equal(np.concatenate(stretches), all_audio(media))
