import numpy as np
import pytest
import torch
from builders import SPEECH, tiny_recipe
from torch.nn.functional import cross_entropy, layer_norm
from transformers import BartForConditionalGeneration

from stepgist import ModelError, UsageError
from stepgist.models.batch import Stream
from stepgist.models.codec import Source
from stepgist.models.decoding import search
from stepgist.models.fusion import ClipSumFusion
from stepgist.models.model import Model
from stepgist.records import Frames
from stepgist.settings import FusionSettings

ALL_TARGETS = ["title", "summary", "steps"]


def clip(length):
    return Frames(np.random.default_rng(length).normal(size=(length, 8)).astype(np.float32))


SOURCES = [Source(SPEECH, clip(2)), Source("Sand it.", clip(4)), Source("Wipe off the dust.")]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("layer", [1, 2])
@pytest.mark.parametrize("rank", [0, 2])
def test_with_fusion_at_zero_the_network_is_stock_bart(bart, layer, rank):
    changes = {"fusion__init": "identity", "fusion__norm": False}
    model = Model(tiny_recipe(bart, fusion__layers=layer, lora__rank=rank, **changes))
    stock = BartForConditionalGeneration.from_pretrained(bart).eval()
    sources = model.codec.sources(SOURCES)
    targets = model.codec.targets([{"summary": t} for t in ("Paint it red.", "Sand", "Wipe it")])
    inputs = {"input_ids": sources.tokens, "attention_mask": sources.token_mask.long()}
    with torch.no_grad():
        expected = stock(**inputs, decoder_input_ids=targets.tokens)
        encoded = model.network.encode(sources)
        loss = model.network(sources, targets)
    assert torch.equal(encoded.states, expected.encoder_last_hidden_state)
    torch.testing.assert_close(
        loss, cross_entropy(expected.logits.transpose(1, 2), targets.labels, reduction="sum")
    )
    beams = stock.generate(
        **inputs,
        max_length=16,
        num_beams=2,
        no_repeat_ngram_size=3,
        early_stopping=True,
        forced_eos_token_id=None,
        decoder_input_ids=torch.tensor([[2, 0]] * 3),
    )
    found = search(model.network.backbone, encoded, [2, 0], "summary", 16, model.recipe.decoding)
    assert found == beams[:, 2:].tolist()


def test_the_papers_fusion_at_zero_adds_only_its_layer_norm(bart):
    model = Model(tiny_recipe(bart, fusion__init="identity"))
    stock = BartForConditionalGeneration.from_pretrained(bart).eval().model.encoder
    stock.layers[1].self_attn_layer_norm.register_forward_hook(
        lambda _module, _input, states: layer_norm(states, (32,))
    )
    sources = model.codec.sources(SOURCES)
    expected = stock(sources.tokens, sources.token_mask.long()).last_hidden_state
    torch.testing.assert_close(model.network.encode(sources).states, expected)


def test_fusion_follows_the_papers_equation():
    fusion = ClipSumFusion(6, FusionSettings()).eval()
    a, u = torch.randn(5, 6), torch.randn(3, 6)
    z = (fusion.query(a) @ fusion.key(u).T / 6**0.5).softmax(dim=1) @ fusion.value(u)
    expected = layer_norm(a + fusion.output(torch.cat([a, z], dim=1)), (6,))
    padded = Stream(torch.cat([u, torch.randn(2, 6)])[None], torch.arange(5)[None] < 3)
    text, _ = fusion(Stream(a[None], torch.ones(1, 5, dtype=bool)), padded)
    torch.testing.assert_close(text.states[0], expected)


@pytest.mark.parametrize("positions", ["index", "time"])
def test_a_records_output_does_not_depend_on_its_batch(bart, positions):
    model = Model(tiny_recipe(bart, frames__positions=positions, text__targets=ALL_TARGETS))
    together = model.network.encode(model.codec.sources(SOURCES))
    for row, source in enumerate(SOURCES):
        alone = model.network.encode(model.codec.sources([source])).states[0]
        torch.testing.assert_close(together.states[row][together.mask[row]], alone)
    assert model.write(SOURCES) == [model.write([source])[0] for source in SOURCES]


def test_frames_change_the_output(bart):
    model = Model(tiny_recipe(bart))
    sources = [Source(SPEECH, frames) for frames in (clip(2), clip(3), None)]
    first, second, blind = model.network.encode(model.codec.sources(sources)).states
    assert not torch.allclose(first, second, atol=1e-3)
    assert not torch.allclose(first, blind, atol=1e-3)


def test_a_batch_without_frames_gives_finite_gradients(bart):
    model = Model(tiny_recipe(bart))
    model.network.train()
    sources = model.codec.sources([Source(SPEECH), Source("")])
    model.network(sources, model.codec.targets([{"summary": "Paint it."}] * 2)).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.network.parameters())


def test_targets_that_share_a_row_do_not_see_each_other(bart):
    model = Model(tiny_recipe(bart, text__targets=ALL_TARGETS))
    texts = {"title": "Paint red", "summary": "Paint it red.", "steps": "Sand it; Wipe it"}

    def loss(*records):
        sources = model.codec.sources(SOURCES[:1] * len(records))
        return model.network(sources, model.codec.targets(records))

    torch.testing.assert_close(loss(texts), loss(*({name: texts[name]} for name in texts)))


def test_lora_above_the_fusion_leaves_lower_layers_alone(bart):
    model = Model(tiny_recipe(bart, fusion__layers=1, lora__rank=2, lora__encoder="above-fusion"))
    backbone = [name for name in model.network.trained_weights() if name.startswith("backbone")]
    assert all("lora_" in name for name in backbone)
    assert not any("encoder.layers.0.self_attn" in name for name in backbone)
    for part in ("encoder.layers.0.fc1", "encoder.layers.1.self_attn", "decoder.layers.0.fc2"):
        assert any(part in name for name in backbone)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"fusion__layers": 3}, "fusion.layers"),
        ({"fusion__kind": "other"}, "fusion.kind"),
        ({"text__source_tokens": 300}, "text.source_tokens"),
        ({"temporal__heads": 3}, "temporal.heads"),
    ],
)
def test_settings_that_do_not_fit_the_backbone_are_named(bart, changes, named):
    with pytest.raises(UsageError, match=named):
        Model(tiny_recipe(bart, **changes))


def test_weights_of_another_architecture_are_refused(bart):
    other = Model(tiny_recipe(bart, fusion__layers=1)).network.trained_weights()
    with pytest.raises(ModelError, match="do not fit"):
        Model(tiny_recipe(bart)).network.load_trained_weights(other)
