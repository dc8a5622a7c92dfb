"""The papers' optimiser, with a higher rate for new layers, and its schedules."""

import torch

from stepgist.models.network import Network
from stepgist.settings import TrainSettings


def make_optimizer(network: Network, settings: TrainSettings) -> torch.optim.Optimizer:
    """Adam with coupled decay: the backbone or its adapters at `lr`, all else at `new_lr`."""
    trained = [(name, p) for name, p in network.named_parameters() if p.requires_grad]
    backbone = [p for name, p in trained if name.startswith("backbone.")]
    new = [p for name, p in trained if not name.startswith("backbone.")]
    groups = [
        {"params": parameters, "lr": rate, "peak_lr": rate}
        for parameters, rate in ((backbone, settings.lr), (new, settings.new_lr))
        if parameters
    ]
    return torch.optim.Adam(
        groups, betas=(0.9, 0.999), weight_decay=settings.weight_decay, fused=True
    )


def rate_factor(settings: TrainSettings, step: int, epoch: int, share_done: float) -> float:
    """The share of the peak rate to use. Steps and epochs count from 0."""
    warmup = min((step + 1) / (settings.warmup_steps + 1), 1)
    if settings.schedule == "linear":
        return warmup * (1 - share_done)
    return warmup * settings.decay ** (epoch // settings.decay_epochs)
