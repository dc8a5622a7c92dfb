"""A trained model's summaries of records, with their own frames or as a control."""

from collections.abc import Sequence

from stepgist.datasets.examples import FrameChoice, choose_frames
from stepgist.datasets.loading import load_examples
from stepgist.datasets.manifest import Record
from stepgist.models.folder import ModelFolder
from stepgist.models.model import Model
from stepgist.perception.perceiver import Perceiver


class Predictor:
    """As in the papers, the model reads each transcript's first window."""

    def __init__(
        self,
        folder: ModelFolder,
        records: Sequence[Record],
        speech_model: str,
        device: str,
        *,
        with_frames: bool = True,
    ) -> None:
        recipe = folder.recipe
        perceiver = Perceiver(recipe.frames, speech_model=speech_model, device=device)
        self._examples = load_examples(records, recipe, perceiver, with_frames=with_frames)
        tower = perceiver.tower_to_train() if recipe.has_vision else None
        perceiver.release()
        self._model = Model.load(folder, device, tower)

    @property
    def cut(self) -> int:
        """How many transcripts are longer than the window."""
        codec = self._model.codec
        return sum(codec.count(example.source.text) > codec.window for example in self._examples)

    def summaries(self, frames: FrameChoice) -> dict[str, str]:
        examples = choose_frames(
            self._examples, frames if self._model.recipe.has_vision else "true"
        )
        drafts = self._model.write([example.source for example in examples], ["summary"])
        return {example.id: draft.summary for example, draft in zip(examples, drafts, strict=True)}
