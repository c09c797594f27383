"""The processes of a store's Ray."""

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
