"""`stepgist download`"""

from stepgist.cli.options import ModelName, SpeechModel
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES


def download(model: ModelName = "ready", speech_model: SpeechModel = DEFAULT_SPEECH_MODEL) -> None:
    """Fetch every pretrained model that summarizing needs, so that it works offline."""
    from stepgist.hub import locate
    from stepgist.models.folder import open_folder
    from stepgist.perception.encoders.names import open_encoder
    from stepgist.perception.speech import Recognizer
    from stepgist.storage import Cache

    recipe = open_folder(model).recipe
    if not recipe.scratch.network:
        print(locate(recipe.backbone.name, recipe.backbone.revision).name)
    if recipe.has_vision and recipe.frames.encoder != FEATURE_FILES:
        print(open_encoder(recipe.frames).name)
    Recognizer(speech_model, "cpu", Cache()).prepare()
    print(speech_model)
