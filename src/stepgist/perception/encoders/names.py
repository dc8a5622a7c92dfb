"""Opens the frame encoder that a name stands for."""

from stepgist.errors import UsageError
from stepgist.perception.encoders.base import FrameEncoder
from stepgist.perception.encoders.pictures import RANDOM_VIT, PictureEncoder, RandomVit
from stepgist.perception.encoders.resnext import ClipEncoder
from stepgist.settings import FrameSettings

_SHORT_NAMES = {
    "clip": "openai/clip-vit-base-patch32",
    "siglip": "google/siglip-base-patch16-224",
    "resnet": "microsoft/resnet-152",
    "resnext": "resnext-101-kinetics.pth",
}


def open_encoder(settings: FrameSettings, device: str = "cpu") -> FrameEncoder:
    name = _SHORT_NAMES.get(settings.encoder, settings.encoder)
    if name == RANDOM_VIT:
        return RandomVit(device)
    if not name.endswith(".pth"):
        return PictureEncoder(name, settings.revision, device)
    if settings.fine_tune:
        raise UsageError("frames.fine_tune is for encoders of single pictures. Turn it off.")
    return ClipEncoder(name, settings.revision, device)
