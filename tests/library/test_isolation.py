import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from failing_job import FailingJob

from stepgist import UsageError
from stepgist.library import isolation
from stepgist.library.isolation import Isolated


def test_no_task_stops_the_next(monkeypatch):
    monkeypatch.setattr(isolation, "HANG_SECONDS", 1)
    with Isolated(FailingJob()) as work:
        first = work("fine")
        assert work("bad") == ("unreadable", "bad")
        assert "ValueError: bug" in work("bug")[1]
        assert work("think") == first != os.getpid()
        assert work("crash")[0] == "crashed"
        second = work("fine")
        assert "the decoder hung" in work("hang")[1]
        last = work("fine")
        with pytest.raises(UsageError):
            work("wrong")
    assert len({first, second, last}) == 3
    assert not any(map(psutil.pid_exists, (first, second, last)))


def test_a_worker_ends_with_its_killed_parent():
    script = (
        "from failing_job import FailingJob; from stepgist.library.isolation import Isolated\n"
        "work = Isolated(FailingJob()); print(work('fine'), flush=True); work('hang')"
    )
    tests = Path(__file__).parents[1]
    process = subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, cwd=tests)
    worker = psutil.Process(int(process.stdout.readline()))
    time.sleep(0.2)
    process.kill()
    process.communicate()
    for _ in range(100):
        if not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE:
            return
        time.sleep(0.1)
    pytest.fail("the worker is still running")
