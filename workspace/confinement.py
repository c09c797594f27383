"""Runs untrusted input in a child process: the parent caps it, and the child gives up its rights."""

import ctypes
import fcntl
import os
import resource
import signal
import socket
import struct
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from ..errors import WakelineError

POLL_SECONDS = 0.02

# From linux/landlock.h. The calls have these numbers on every architecture that Python's wheels are built for.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_BENEATH, _READ_FILE, _BIND_AND_CONNECT = 1, 1, 1 << 2, 0b11
_FILE_RIGHTS_BY_VERSION = (0, 13, 14, 15, 15, 16)
_READ_AND_EXECUTE, _USE_DEVICE, _SIGNALS = 0b1101, 1 << 1 | 1 << 14 | 1 << 15, 1 << 1
_NETWORK_VERSION, _SCOPES_VERSION = 4, 6
# From linux/prctl.h, linux/sched.h and linux/sockios.h.
_CHILD_SUBREAPER, _NO_NEW_PRIVILEGES = 36, 38
_NEW_USER, _NEW_NETWORK = 0x10000000, 0x40000000
_SET_INTERFACE_FLAGS, _INTERFACE_UP = 0x8914, 1


class Stopped(WakelineError):
    """The child gave no result. The message completes a sentence about it."""


def run_capped(command: Sequence[str], request: bytes, seconds: float, megabytes: int) -> bytes:
    """What it printed. Resident memory is watched, since no limit on address space suits one that maps gigabytes."""
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            output, errors = _watched(child, request, seconds, megabytes)
        finally:
            child.kill()
    if child.returncode < 0:
        raise Stopped(f"crashed ({signal.strsignal(-child.returncode)})")
    if child.returncode:
        raise Stopped("failed: " + errors.decode(errors="replace").strip().rpartition("\n")[2])
    return output


def end_within(seconds: float) -> None:
    """For a child, in case its parent is killed before it. It leaves no core file either."""
    signal.alarm(int(seconds) + 2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def allow_only_reading(file: str) -> bool:
    """Give up TCP and every other use of the file system, by Landlock. False where the system has none.

    It binds this thread and those that it starts, so call it while there is no other.
    """
    return _restrict(~0, _BIND_AND_CONNECT, 0, {file: _READ_FILE})


def allow_only_writing(folders: Sequence[str]) -> bool:
    """Give up writing anywhere else, and signalling whatever was not started from here. As `allow_only_reading`."""
    return _restrict(~_READ_AND_EXECUTE, 0, _SIGNALS, dict.fromkeys(folders, ~0) | {"/dev": _USE_DEVICE})


def leave_network() -> None:
    """Move to a network that has only a loopback of its own. OSError where the system does not allow it."""
    if sys.platform != "linux":
        raise OSError("only Linux has network namespaces")
    user, group = os.geteuid(), os.getegid()
    if ctypes.CDLL(None, use_errno=True).unshare(_NEW_USER | _NEW_NETWORK):
        raise OSError(ctypes.get_errno(), "no network namespace could be made")
    for name, text in (("setgroups", "deny"), ("uid_map", f"{user} {user} 1"), ("gid_map", f"{group} {group} 1")):
        with open(f"/proc/self/{name}", "w") as file:
            file.write(text)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _INTERFACE_UP))


def adopt_orphans() -> None:
    """A daemon that is started from here stays among this process's descendants. Only Linux can do that."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(*map(ctypes.c_ulong, (_CHILD_SUBREAPER, 1, 0, 0, 0)))


def open_nothing_more() -> None:
    """From here on no thread can open a file or a socket, or write to a file that is open."""
    for limit in (resource.RLIMIT_NOFILE, resource.RLIMIT_FSIZE):
        resource.setrlimit(limit, (0, 0))
    with suppress(OSError):
        os.dup(sys.stdin.fileno())
        raise WakelineError("this system does not enforce a limit on open files, so nothing can be confined here")


def _restrict(file_rights: int, network_rights: int, scopes: int, allowed: Mapping[str, int]) -> bool:
    """Give up those of the rights that this kernel knows, but for what is allowed under each path."""
    if sys.platform != "linux":
        return False
    libc = ctypes.CDLL(None, use_errno=True)

    def call(*arguments: int | bytes | None) -> int:
        return libc.syscall(*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))

    def allow(path: str, rights: int) -> int:
        opened = os.open(path, os.O_RDONLY)
        status = call(_ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights & file_rights, opened), 0)
        os.close(opened)
        return status

    if (version := call(_CREATE_RULESET, None, 0, _ASK_VERSION)) < 1:
        return False
    file_rights &= (1 << _FILE_RIGHTS_BY_VERSION[min(version, len(_FILE_RIGHTS_BY_VERSION) - 1)]) - 1
    others = network_rights * (version >= _NETWORK_VERSION), scopes * (version >= _SCOPES_VERSION)
    handled = struct.pack("=QQQ", file_rights, *others)
    ruleset = call(_CREATE_RULESET, handled, len(handled), 0)
    if (
        ruleset < 0
        or any(allow(path, rights) for path, rights in allowed.items())
        or libc.prctl(*map(ctypes.c_ulong, (_NO_NEW_PRIVILEGES, 1, 0, 0, 0)))
        or call(_RESTRICT_SELF, ruleset, 0)
    ):
        raise OSError(ctypes.get_errno(), "Landlock refused to confine the process")
    os.close(ruleset)
    return True


def _watched(child: subprocess.Popen[bytes], request: bytes, seconds: float, megabytes: int) -> tuple[bytes, bytes]:
    import psutil

    end = time.monotonic() + seconds
    assert child.stdin
    # `communicate` sends no more of its input once it has timed out.
    with suppress(BrokenPipeError), child.stdin:
        child.stdin.write(request)
    child.stdin = None
    while time.monotonic() < end:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=POLL_SECONDS)
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(child.pid).memory_info().rss > megabytes << 20:
                raise Stopped(f"passed its limit of {megabytes:,} MB")
    raise Stopped(f"passed its limit of {seconds:g} s")
