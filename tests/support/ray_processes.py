"""The processes of a store's Ray."""

from contextlib import contextmanager

import psutil

from wakeline.actors.hosts.presence import SUPERVISOR, lock_file


def family(store):
    supervisor = psutil.Process(int(lock_file(store, SUPERVISOR).read_text()))
    return [supervisor, *supervisor.children(recursive=True)]


def runs(process):
    """It takes a process or an id."""
    try:
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def without_room(pid):
    """The process's writes to files fail, as on a full disk."""
    process = psutil.Process(pid)
    limits = process.rlimit(psutil.RLIMIT_FSIZE)
    process.rlimit(psutil.RLIMIT_FSIZE, (0, limits[1]))
    try:
        yield
    finally:
        process.rlimit(psutil.RLIMIT_FSIZE, limits)
