import pytest
import torch
from builders import NO_DROPOUT, SPEECH, clip, tiny_model, tiny_recipe
from torch.nn.functional import cross_entropy, layer_norm
from transformers import AutoModelForSeq2SeqLM, BartForConditionalGeneration

from stepgist import ModelError, UsageError
from stepgist.notes.seq2seq.codec import Source
from stepgist.notes.seq2seq.decoding import search_rules
from stepgist.research.models.model import Model

ALL_TARGETS = ["title", "summary", "steps"]
SOURCES = [Source(SPEECH, clip(2)), Source("Sand it.", clip(4)), Source("Wipe off the dust.")]


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


@pytest.mark.parametrize("name", ["clipsum", "swvr", "vg-bart", "vg-t5"])
@pytest.mark.parametrize(("layer", "rank"), [(1, 0), (2, 2)])
def test_with_fusion_at_zero_the_network_is_the_stock_model(backbones, name, layer, rank):
    changes = {"fusion__init": "identity", "fusion__norm": False}
    model = tiny_model(name, backbones, fusion__layers=layer, lora__rank=rank, **changes)
    stock = AutoModelForSeq2SeqLM.from_pretrained(model.recipe.backbone.name).eval()
    sources, prompt = model.codec.sources(SOURCES), model.codec.prompt("summary")
    records = [{"summary": text} for text in ("Paint it red.", "Sand", "Wipe it")]
    targets = model.codec.targets(SOURCES, records)
    inputs = {"input_ids": sources.tokens, "attention_mask": sources.token_mask.long()}
    with torch.no_grad():
        expected = stock(**inputs, decoder_input_ids=targets.tokens)
        encoded, _ = model.network.encode(sources)
        loss = model.network(sources, targets).cross_entropy
    torch.testing.assert_close(encoded.states, expected.encoder_last_hidden_state)
    torch.testing.assert_close(
        loss, cross_entropy(expected.logits.transpose(1, 2), targets.labels, reduction="sum")
    )
    options = search_rules("summary", 16, model.recipe.decoding).options()
    beams = stock.generate(
        **inputs,
        **options,
        forced_eos_token_id=None,
        decoder_start_token_id=prompt[0],
        decoder_input_ids=torch.tensor([prompt] * 3),
    )
    assert model.network.searcher(sources)(prompt, options).tolist() == beams.tolist()


def test_the_papers_fusion_at_zero_adds_only_its_layer_norm(bart):
    model = Model(tiny_recipe(bart, fusion__init="identity"))
    stock = BartForConditionalGeneration.from_pretrained(bart).eval().model.encoder
    stock.layers[1].self_attn_layer_norm.register_forward_hook(
        lambda _module, _input, states: layer_norm(states, (32,))
    )
    sources = model.codec.sources(SOURCES)
    expected = stock(sources.tokens, sources.token_mask.long()).last_hidden_state
    torch.testing.assert_close(model.network.encode(sources)[0].states, expected)


@pytest.mark.parametrize("positions", ["index", "time"])
def test_a_records_output_does_not_depend_on_its_batch(bart, positions):
    model = Model(tiny_recipe(bart, frames__positions=positions, text__targets=ALL_TARGETS))
    together = model.network.encode(model.codec.sources(SOURCES))[0]
    for row, source in enumerate(SOURCES):
        alone = model.network.encode(model.codec.sources([source]))[0].states[0]
        torch.testing.assert_close(together.states[row][together.mask[row]], alone)
    assert model.write(SOURCES) == [model.write([source])[0] for source in SOURCES]


@pytest.mark.parametrize("name", ["swvr", "vg-bart"])
def test_a_new_norm_starts_at_the_scale_of_the_states_that_it_replaces(backbones, name):
    scales = []
    for keep in (True, False):
        model = tiny_model(name, backbones, fusion__keep_scale=keep)
        last = model.network.backbone.stock.model.encoder.layers[-1].final_layer_norm
        last.weight.data.fill_(0.25), last.bias.data.zero_()
        model.network.start_training(sources := model.codec.sources(SOURCES))
        scales.append(model.network.encode(sources)[0].states.std().item())
    assert scales == pytest.approx([0.25, 1], abs=0.02)


def test_frames_change_the_output(bart):
    model = Model(tiny_recipe(bart))
    sources = [Source(SPEECH, frames) for frames in (clip(2), clip(3), None)]
    first, second, blind = model.network.encode(model.codec.sources(sources))[0].states
    assert not torch.allclose(first, second, atol=1e-3)
    assert not torch.allclose(first, blind, atol=1e-3)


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
        ({"fusion__kind": "swvr", "fusion__heads": 3}, "fusion.heads"),
        ({"distillation__layers": 3}, "distillation.layers"),
        ({"scratch__network": "pg", "scratch__vision": "ha"}, "scratch.vision"),
    ],
)
def test_settings_that_do_not_fit_the_backbone_are_named(bart, changes, named):
    with pytest.raises(UsageError, match=named):
        Model(tiny_recipe(bart, **changes))


def test_weights_of_another_architecture_are_refused(bart):
    other = Model(tiny_recipe(bart, fusion__layers=1)).network.trained_weights()
    with pytest.raises(ModelError, match="do not fit"):
        Model(tiny_recipe(bart)).network.load_trained_weights(other)


@pytest.mark.parametrize("name", ["swvr", "t5"])
def test_frozen_layers_run_once_and_give_the_same_gradients(backbones, name, monkeypatch):
    changes = {"lora__rank": 2, "lora__encoder": "above-fusion", **NO_DROPOUT}
    changes["fusion__layers"] = [2] if name == "swvr" else []
    sources = [Source(SPEECH, clip(2)), Source("Sand it.", clip(4)), Source("")]

    def gradients(model):
        model.network.train().zero_grad()
        targets = model.codec.targets(sources, [{"summary": "Paint it red."}] * 3)
        sum(model.network(model.codec.sources(sources), targets)).backward()
        return [p.grad.clone() for p in model.network.parameters() if p.requires_grad]

    plain, keeping = (tiny_model(name, backbones, **changes) for _ in range(2))
    keeping.network.keep_frozen_states()
    first = gradients(keeping)
    torch.testing.assert_close(first, gradients(plain))
    monkeypatch.setattr(keeping.network.backbone, "embed", None)
    torch.testing.assert_close(gradients(keeping), first, rtol=0, atol=0)


@pytest.mark.parametrize("name", ["clipsum", "vg-bart"])
def test_with_fusion_at_zero_the_visual_layers_keep_frames_apart(backbones, name):
    visual = tiny_model(name, backbones, fusion__init="identity").network.visual.eval()
    layer, frames = visual.temporal[0], torch.randn(2, 3, len(visual.feature_mean))
    torch.testing.assert_close(layer(frames)[:, :1], layer(frames[:, :1]))


@pytest.mark.parametrize(("rank", "is_new"), [(0, False), (2, True)])
def test_vgs_visual_transformer_is_spared_the_adapters_rate(backbones, rank, is_new):
    visual = tiny_model("vg-bart", backbones, lora__rank=rank).network.visual
    assert len(list(visual.new_parameters())) == is_new * len(list(visual.temporal.parameters()))
