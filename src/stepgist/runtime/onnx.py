"""Runs ONNX graphs on the CPU."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stepgist.errors import ModelError
from stepgist.runtime.devices import cpu_threads


class Graph:
    def __init__(
        self, model: Path | bytes, threads: int | None = None, *, spins: bool = True
    ) -> None:
        """`model` is a graph's file, or its content."""
        self._session = open_session(model, threads, spins=spins)
        self._names = [given.name for given in self._session.get_inputs()]

    def __call__(self, inputs: Mapping[str, np.ndarray]) -> list[np.ndarray]:
        """Inputs that the graph does not read are passed over."""
        outputs: list[np.ndarray] = self._session.run(None, {n: inputs[n] for n in self._names})
        return outputs


def open_session(model: Path | bytes, threads: int | None = None, *, spins: bool = True) -> Any:
    """`spins` lets threads wait busily between a run's steps, which pays if nothing else runs."""
    import onnxruntime

    _set_up_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or cpu_threads()
    options.log_severity_level = 3
    # Shapes change from call to call, and a plan for each would only hold memory.
    options.enable_mem_pattern = False
    # Idle threads would take cores from the stage that runs meanwhile.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    options.add_session_config_entry("session.intra_op.allow_spinning", str(int(spins)))
    options.add_session_config_entry("session.use_env_allocators", "1")
    # An addition and a norm take several times as long when they are fused.
    unfused = ["SkipLayerNormFusion"]
    try:
        return onnxruntime.InferenceSession(
            model, options, ["CPUExecutionProvider"], disabled_optimizers=unfused
        )
    except Exception as error:  # The runtime's errors share no narrower base.
        raise ModelError(
            f"{model!s}: cannot be loaded ({type(error).__name__}). "
            "Run `stepgist cache clear`, so that the model is prepared again."
        ) from error


@cache
def _set_up_runtime() -> None:
    """All graphs share one arena, so that each stage reuses the memory of the one before."""
    import onnxruntime as runtime

    # ORT_DISABLE_TELEMETRY comes too late for a program that imported the runtime before stepgist.
    runtime.disable_telemetry_events()
    arena = runtime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    memory = runtime.OrtMemoryInfo("Cpu", arena, 0, runtime.OrtMemType.DEFAULT)
    runtime.create_and_register_allocator(memory, None)
