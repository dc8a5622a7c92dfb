from fractions import Fraction

import numpy as np
import pytest
from builders import write_video

from stepgist.media.container import Media, probe
from stepgist.media.frames import near_keyframes, pictures_at, sample_times

# Each frame's grey level tells its number.
GREYS = [4 * number for number in range(60)]


def numbers_shown(media, times):
    return [round(np.mean(picture) / 4) for picture in pictures_at(media, times)]


@pytest.mark.parametrize(
    ("name", "clock", "options"),
    [("a.mp4", 0, {}), ("a.mkv", 0, {"live": "1"}), ("a.ts", 1000, {}), ("a.flv", 0, {})],
)
def test_frames_are_spread_evenly_from_the_start_of_playback(tmp_path, name, clock, options):
    times = clock + np.arange(60) / 10
    media = probe(write_video(tmp_path / name, GREYS, times=times, options=options))
    assert media.duration == pytest.approx(6, abs=0.11)
    assert sample_times(media, 4) == pytest.approx([0.75, 2.25, 3.75, 5.25], abs=0.1)
    assert numbers_shown(media, [0.75, 2.25, 2.35, 5.25]) == [7, 22, 23, 52]


def test_a_variable_rate_is_sampled_by_time_not_by_index(tmp_path):
    times = [*np.arange(50) / 50, *range(1, 11)]
    media = probe(write_video(tmp_path / "a.mkv", GREYS, times=times))
    assert numbers_shown(media, sample_times(media, 4)) == [50, 52, 55, 57]


def test_a_short_video_gives_each_frame_once(tmp_path):
    media = probe(write_video(tmp_path / "a.mp4", GREYS[:3]))
    assert numbers_shown(media, sample_times(media, 50)) == [0, 1, 2]


def test_pixels_become_square(tmp_path):
    def widen(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    media = probe(write_video(tmp_path / "a.mp4", GREYS[:2], prepare=widen))
    assert next(pictures_at(media, [0])).size == (128, 48)


def test_a_rotated_video_is_turned_upright(tmp_path):
    lit_right = np.zeros((48, 64, 3))
    lit_right[:, 32:] = 255
    path = write_video(
        tmp_path / "a.mov", [lit_right] * 2, prepare=lambda video: video.set_display_rotation(90)
    )
    picture = np.array(next(pictures_at(probe(path), [0])))
    assert picture.shape == (64, 48, 3)
    assert picture[:30].mean() > 250 > 5 > picture[34:].mean()


@pytest.mark.parametrize("name", ["origami_crown_av1.mp4", "msvd_clip.avi", "gnome_wallpaper.webm"])
def test_real_videos_decode(data, name):
    media = probe(data / "videos" / name)
    assert len({p.tobytes() for p in pictures_at(media, sample_times(media, 3))}) == 3


def test_a_keyframe_stands_in_only_within_a_frames_share_of_time():
    keyframes = [(time, 0) for time in (0.0, 1.0, 4.5, 5.2, 20.0)]
    media = Media(None, 0, None, duration=8, frame_times=[0] * 80, keyframes=keyframes)
    assert near_keyframes(media, [0.9, 3, 5, 7]) == [1, 3, 5.2, 7]
    media.duration = 800
    assert near_keyframes(media, [18, 100]) == [20, 100]
