"""Functions for a pool's workers, which cannot import a test module."""

import ctypes
import os
import re
import signal
import sys
import time
from pathlib import Path

calls = 0


def perform(job):
    """Misbehave as a parser might, if the job says so. Otherwise return the job twice over."""
    match job:
        case "segfault":
            ctypes.string_at(0)
        case "exit":
            sys.exit(3)
        case "kill":
            os.kill(os.getpid(), signal.SIGKILL)
        case "stall":
            time.sleep(600)
        case "hoard":
            return len(bytearray(1 << 30))
        case "raise":
            raise ValueError("bad job")
        case "unpicklable":
            return lambda: None
        case "interrupt":
            os.kill(os.getpid(), signal.SIGINT)
        case "chatter":
            print("noise", flush=True)
    return job * 2


def count_calls(job):
    global calls
    calls += 1
    return os.getpid(), calls


def touch(path):
    Path(path).touch()


def be_killed_once(path):
    if not Path(path).exists():
        touch(path)
        os.kill(os.getpid(), signal.SIGKILL)
    return "done"


def spin_in_c(pid_file):
    """Holds the interpreter's lock, so that no handler and no thread of this process can run."""
    Path(pid_file).write_text(str(os.getpid()))
    re.match("(a+)+b", "a" * 60)


def module_file(name):
    return __import__(name).__file__
