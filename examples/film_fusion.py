"""A new fusion: the mean frame scales and shifts every token (FiLM).

Run it like the stepgist command:

    python examples/film_fusion.py train data.jsonl --preset clipsum --set fusion.kind=film -o model
"""

from torch import nn

from stepgist.cli.main import main
from stepgist.models.fusion import FUSIONS, Fusion


class FilmFusion(Fusion):
    site = "after-layer"

    def __init__(self, text_width, vision_width, settings):
        super().__init__(text_width, vision_width, settings)
        self.modulation = nn.Linear(vision_width, 2 * text_width, bias=False)
        nn.init.zeros_(self.modulation.weight)

    def forward(self, text, vision):
        scale, shift = self.modulation(vision.mean())[:, None].chunk(2, dim=-1)
        return text._replace(states=text.states * (1 + scale) + shift), vision


FUSIONS["film"] = FilmFusion

if __name__ == "__main__":
    main()
