import shutil

import numpy as np
import pytest
import torch
import transformers
from builders import COLOURS, lesson, save_encoder
from PIL import Image

from stepgist import ModelError
from stepgist.media.container import probe
from stepgist.perception.features import video_features
from stepgist.perception.frame_encoder import FrameEncoder
from stepgist.storage import Cache


@pytest.mark.parametrize(("family", "width"), [("clip", 8), ("siglip", 16)])
def test_features_are_the_whole_models_unit_length_embeddings(tmp_path, family, width):
    folder = save_encoder(tmp_path, family)
    pictures = [Image.new("RGB", (60, 40), colour) for colour in COLOURS.values()] * 4
    processor = {"clip": "CLIPImageProcessorPil", "siglip": "SiglipImageProcessorPil"}[family]
    pixels = getattr(transformers, processor).from_pretrained(folder)(pictures, return_tensors="pt")
    whole = transformers.AutoModel.from_pretrained(folder)
    expected = whole(input_ids=torch.zeros(1, 2, dtype=int), **pixels).image_embeds
    encoder = FrameEncoder(str(folder))
    assert encoder.width == width
    np.testing.assert_allclose(encoder.encode(pictures), expected.detach(), atol=1e-5)


def test_the_cache_follows_content_and_settings(tmp_path, siglip, empty_cache):
    def entries_after(video, count=4, encoder=siglip):
        video_features(probe(video), count, FrameEncoder(str(encoder)), Cache())
        return len(list(empty_cache.rglob("*.npy")))

    video = lesson(tmp_path, "red")
    assert entries_after(video) == 1
    assert entries_after(shutil.copy(video, tmp_path / "renamed.mp4")) == 1
    assert entries_after(video, count=3) == 2
    assert entries_after(video, encoder=save_encoder(tmp_path / "other", "siglip", seed=1)) == 3
    assert entries_after(lesson(tmp_path, "blue", name="red")) == 4


def test_a_cached_video_is_not_encoded_again(tmp_path, siglip, empty_cache, monkeypatch):
    media, encoder = probe(lesson(tmp_path, "red")), FrameEncoder(str(siglip))
    uncached = video_features(media, 4, encoder, Cache(enabled=False))
    assert not empty_cache.exists()
    video_features(media, 4, encoder, Cache())
    monkeypatch.delattr(FrameEncoder, "encode")
    assert np.array_equal(video_features(media, 4, encoder, Cache()).features, uncached.features)


def test_a_text_model_is_no_frame_encoder(bart):
    with pytest.raises(ModelError, match="CLIP or SigLIP"):
        FrameEncoder(str(bart))
