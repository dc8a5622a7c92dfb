"""Loads a model folder's parts: as int8 ONNX graphs if `quick` and they have them, or on torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from stepgist.models.folder import POINTER, ModelFolder
from stepgist.models.pointer.loading import onnx_tagger, torch_tagger
from stepgist.models.pointer.tagger import Tagger
from stepgist.models.quick.model import QuickModel, can_be_quick
from stepgist.models.writer import Writer

if TYPE_CHECKING:
    from torch import nn


def load_writer(
    folder: ModelFolder, device: str, quick: bool, tower: "Callable[[], nn.Module | None]"
) -> Writer:
    """`tower` gives the frame encoder's network, for a model that fine-tuned it."""
    if quick and can_be_quick(folder.recipe):
        return QuickModel(folder)
    from stepgist.models.model import Model

    return Model.load(folder, device, tower() if folder.recipe.has_vision else None)


def load_tagger(folder: ModelFolder, device: str, quick: bool) -> Tagger | None:
    """None for a model without a pointer."""
    if not folder.recipe.has_pointer:
        return None
    if quick:
        return onnx_tagger(folder)
    return torch_tagger(folder.recipe.pointer, folder.read_weights(POINTER), device)
