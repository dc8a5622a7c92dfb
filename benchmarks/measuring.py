"""Time and memory of a whole process."""

import subprocess
import time
from contextlib import suppress
from typing import NamedTuple

import psutil


class Measured(NamedTuple):
    """`gigabytes` is the peak of the process and its children together."""

    seconds: float
    gigabytes: float
    output: str


def measure(command, **options):
    began, peak, output = time.monotonic(), 0, None
    run = psutil.Popen(command, stdout=subprocess.PIPE, text=True, **options)
    while output is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(recursive=True)]))
        with suppress(subprocess.TimeoutExpired):
            output, _ = run.communicate(timeout=0.2)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    return Measured(time.monotonic() - began, peak / 1e9, output)
