"""`stepgist download`"""

from stepgist.cli.options import ModelName, SpeechModel
from stepgist.settings import DEFAULT_SPEECH_MODEL, FEATURE_FILES


def download(model: ModelName = "ready", speech_model: SpeechModel = DEFAULT_SPEECH_MODEL) -> None:
    """Fetch and prepare every model that summarizing and search need, so that they work offline."""
    from stepgist.library.search import vectors
    from stepgist.notes.loading import check_can_load
    from stepgist.notes.model_folder import open_folder
    from stepgist.notes.pointer.loading import backbone_of, onnx_tagger
    from stepgist.notes.seq2seq.onnx_model import can_run_on_onnx, prepared_model
    from stepgist.runtime.devices import choose_device, uses_onnx
    from stepgist.runtime.hub import locate
    from stepgist.runtime.storage import Cache
    from stepgist.transcripts.speech.recognizer import Recognizer
    from stepgist.vision.encoder_names import open_encoder, open_onnx_encoder

    folder, device = open_folder(model), choose_device()
    onnx = uses_onnx(device)
    check_can_load(folder)
    recipe = folder.recipe
    if not recipe.scratch.network:
        print(locate(recipe.backbone.name, recipe.backbone.revision).name)
    if onnx and can_run_on_onnx(recipe):
        prepared_model(folder)
    if recipe.has_pointer:
        print(backbone_of(recipe.pointer).name)
        if onnx:
            onnx_tagger(folder)
    if recipe.has_vision and recipe.frames.encoder != FEATURE_FILES:
        if onnx and (encoder := open_onnx_encoder(recipe.frames)):
            encoder.prepare()
            print(encoder.name)
        else:
            print(open_encoder(recipe.frames).name)
    Recognizer(speech_model, device, Cache()).prepare()
    print(speech_model)
    vectors.SentenceEncoder()
    print(vectors.MODEL)
