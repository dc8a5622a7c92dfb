"""A stock transformers BART, opened into the steps between which fusion can sit."""

from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn
from torch.nn.functional import dropout
from transformers import AutoConfig, BartForConditionalGeneration, GenerationConfig
from transformers.masking_utils import create_bidirectional_mask

from stepgist.errors import ModelError
from stepgist.hub import Snapshot, quiet_loading
from stepgist.models.batch import Stream, Targets
from stepgist.models.beam_sharing import ATTENTION
from stepgist.settings import LoraSettings


class Bart(nn.Module):
    """Calls the pretrained model's own sub-modules. Layers count from 1."""

    @quiet_loading()
    def __init__(self, snapshot: Snapshot, dropout_rate: float | None) -> None:
        super().__init__()
        config = AutoConfig.from_pretrained(snapshot.folder, trust_remote_code=False)
        if config.model_type != "bart":
            raise ModelError(f"{snapshot.name}: is a {config.model_type} model. Name a BART model.")
        if dropout_rate is not None:
            config.dropout = config.attention_dropout = config.activation_dropout = dropout_rate
        self.stock: Any = BartForConditionalGeneration.from_pretrained(
            snapshot.folder, config=config, dtype=torch.float32, attn_implementation=ATTENTION
        )
        # A checkpoint's own decoding defaults, such as a 56-token minimum, were set for news.
        self.stock.generation_config = GenerationConfig(
            decoder_start_token_id=config.decoder_start_token_id,
            bos_token_id=config.bos_token_id,
            eos_token_id=config.eos_token_id,
            pad_token_id=config.pad_token_id,
        )
        # The loaded copy, as only it names the attention implementation that masks are built for.
        self.config: Any = self.stock.config
        self.width: int = config.d_model
        self.depth: int = config.encoder_layers
        self.max_tokens: int = config.max_position_embeddings

    def add_lora(self, settings: LoraSettings, first_fusion_layer: int) -> None:
        """Freeze the model and add adapters. Frozen lower layers need no backward pass."""
        modules = [r"decoder\.layers\..*(_proj|fc1|fc2)"]
        if settings.encoder == "all":
            modules.append(r"encoder\.layers\..*(_proj|fc1|fc2)")
        elif settings.encoder == "above-fusion":
            modules.append(rf"encoder\.layers\.{first_fusion_layer - 1}\.fc[12]")
            modules += [
                rf"encoder\.layers\.{index}\..*(_proj|fc1|fc2)"
                for index in range(first_fusion_layer, self.depth)
            ]
        pattern = rf"model\.({'|'.join(modules)})"
        config = LoraConfig(r=settings.rank, lora_alpha=settings.alpha, target_modules=pattern)
        inject_adapter_in_model(config, self.stock)

    def merge_lora(self) -> None:
        """Fold the adapters into their layers, which is faster to run and cannot be trained."""
        for module in self.modules():
            if isinstance(module, LoraLayer):
                module.merge()

    def embed(self, tokens: Tensor) -> Tensor:
        encoder = self.stock.model.encoder
        states = encoder.embed_tokens(tokens) + encoder.embed_positions(tokens)
        return self._drop(encoder.layernorm_embedding(states))

    def attend(self, number: int, text: Stream) -> Stream:
        layer = self.stock.model.encoder.layers[number - 1]
        mask = create_bidirectional_mask(
            config=self.config, inputs_embeds=text.states, attention_mask=text.mask
        )
        update, _ = layer.self_attn(text.states, attention_mask=mask)
        return text._replace(states=layer.self_attn_layer_norm(text.states + self._drop(update)))

    def feed_forward(self, number: int, text: Stream) -> Stream:
        layer = self.stock.model.encoder.layers[number - 1]
        inner = layer.activation_fn(layer.fc1(text.states))
        update = layer.fc2(dropout(inner, layer.activation_dropout, self.training))
        return text._replace(states=layer.final_layer_norm(text.states + self._drop(update)))

    def decode(self, source: Stream, targets: Targets) -> Tensor:
        """Teacher-forced decoder states, each section as if it were alone in its row."""
        decoder = self.stock.model.decoder
        table, offset = decoder.embed_positions.weight, decoder.embed_positions.offset
        length = targets.tokens.size(1)
        # The decoder adds positions 0..n itself, so pass the difference to the wanted ones.
        shift = table[targets.positions + offset] - table[offset : offset + length]
        visible = (targets.sections[:, :, None] == targets.sections[:, None, :]).tril()
        states: Tensor = decoder(
            inputs_embeds=decoder.embed_tokens(targets.tokens) + shift,
            attention_mask=torch.where(visible, 0.0, -torch.inf)[:, None],
            encoder_hidden_states=source.states,
            encoder_attention_mask=source.mask,
            use_cache=False,
        ).last_hidden_state
        return states

    def source_keys_and_values(self, source: Stream) -> list[tuple[Tensor, Tensor]]:
        """What each decoder layer attends to, as (batch, heads, length, head width)."""

        def heads(states: Tensor) -> Tensor:
            return torch.unflatten(states, 2, (self.config.decoder_attention_heads, -1)).transpose(
                1, 2
            )

        attentions = [layer.encoder_attn for layer in self.stock.model.decoder.layers]
        return [
            (heads(a.k_proj(source.states)), heads(a.v_proj(source.states))) for a in attentions
        ]

    def logits(self, states: Tensor) -> Tensor:
        logits: Tensor = self.stock.lm_head(states) + self.stock.final_logits_bias
        return logits

    def _drop(self, states: Tensor) -> Tensor:
        return dropout(states, self.config.dropout, self.training)
