"""Chooses where models run."""

import torch

from stepgist.errors import UsageError


def choose_device(name: str = "auto") -> str:
    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    if name == "cpu":
        return name
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in available:
        raise UsageError(f"{name}: no such device here. Choose from {', '.join(available)}.")
    return name
