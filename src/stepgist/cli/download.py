"""`stepgist download`"""

from stepgist.cli.options import ModelName, SpeechModel
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES


def download(model: ModelName = "ready", speech_model: SpeechModel = DEFAULT_SPEECH_MODEL) -> None:
    """Fetch and prepare every model that summarizing needs, so that it works offline."""
    from stepgist.devices import choose_device, is_quick
    from stepgist.hub import locate
    from stepgist.models.folder import open_folder
    from stepgist.models.pointer.loading import backbone_of, onnx_tagger
    from stepgist.models.quick.model import can_be_quick, prepared_model
    from stepgist.perception.encoders.names import open_encoder, open_quick_encoder
    from stepgist.perception.speech import Recognizer
    from stepgist.storage import Cache

    folder, quick = open_folder(model), is_quick(choose_device())
    recipe = folder.recipe
    if not recipe.scratch.network:
        print(locate(recipe.backbone.name, recipe.backbone.revision).name)
    if quick and can_be_quick(recipe):
        prepared_model(folder)
    if recipe.has_pointer:
        print(backbone_of(recipe.pointer).name)
        if quick:
            onnx_tagger(folder)
    if recipe.has_vision and recipe.frames.encoder != FEATURE_FILES:
        print(open_encoder(recipe.frames).name)
        if quick and (encoder := open_quick_encoder(recipe.frames)):
            encoder.prepare()
    Recognizer(speech_model, "cpu", Cache()).prepare()
    print(speech_model)
