"""A job whose tasks say how to go wrong. Worker processes import it by name."""

import os
import signal
import time

from stepgist import InputError, UsageError
from stepgist.library.jobs import Job
from stepgist.media.watch import watched


class FailingJob(Job):
    def start(self):
        return self.work

    def work(self, task):
        if task == "crash":
            os.kill(os.getpid(), signal.SIGKILL)
        elif task == "hang":
            watched(time.sleep, 600)
        elif task == "think":
            time.sleep(2)
        elif task != "fine":
            raise {"bad": InputError, "bug": ValueError, "wrong": UsageError}[task](task)
        return os.getpid()

    def failed(self, task, error):
        return error.code, str(error)

    def name(self, task):
        return task
