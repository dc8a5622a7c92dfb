"""Chooses where models run."""

import re

from stepgist.errors import UsageError


def check_device_name(name: str) -> None:
    """A quick check that does not import torch."""
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", name):
        raise UsageError(f"{name}: no such device. Choose auto, cpu, cuda or cuda:N.")


def choose_device(name: str = "auto") -> str:
    import torch

    if name == "auto":
        return "cuda" if torch.cuda.is_available() else "cpu"
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["auto", "cpu", *(["cuda", *gpus] if gpus else [])]
    if name not in available:
        raise UsageError(f"{name}: no such device here. Choose from {', '.join(available)}.")
    return name
