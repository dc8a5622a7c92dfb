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


def has_bfloat16(device: str) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is far slower than float32."""
    import torch

    if device == "cpu":
        return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    with torch.cuda.device(device):
        return torch.cuda.is_bf16_supported(including_emulation=False)
