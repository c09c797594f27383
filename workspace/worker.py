"""The process on the far side of a pool. It imports little, so that it starts quickly.

A request is a pickle of ("use", function, seconds) or ("do", job). Each gets one reply, in order and at once, so
if the process dies, the first job without a reply is the one that killed it.
"""

import contextlib
import fcntl
import os
import pickle
import resource
import signal
import sys
import time
from collections.abc import Iterator
from io import BufferedReader

LENGTH_BYTES = 8


def framed(message: object) -> bytes:
    data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
    return len(data).to_bytes(LENGTH_BYTES) + data


def serve(requests_fd: int, replies_fd: int, megabytes: int, modules: list[str]) -> None:
    _confine(megabytes)
    for module in modules:
        __import__(module)
    function, seconds = repr, 0
    # The replies end only with the process, so that the parent finds its exit status ready.
    with open(requests_fd, "rb") as requests, open(replies_fd, "wb", closefd=False) as replies:
        for request in _frames(requests):
            started = time.monotonic()
            try:
                match pickle.loads(request):
                    case "use", function, seconds:
                        result = None
                    case _, job:
                        signal.setitimer(signal.ITIMER_REAL, seconds)
                        result = function(job)
                    case other:
                        raise ValueError(other)
                reply = framed((result, None, time.monotonic() - started))
            except MemoryError:
                reply = framed((None, f"needs more than {megabytes} MB", time.monotonic() - started))
            except Exception as error:
                reply = framed((None, f"{type(error).__name__}: {error}", time.monotonic() - started))
            # Waiting for a busy parent is no stall.
            signal.setitimer(signal.ITIMER_REAL, 0)
            replies.write(reply)
            replies.flush()


def _frames(stream: BufferedReader) -> Iterator[bytes]:
    while length := stream.read(LENGTH_BYTES):
        yield stream.read(int.from_bytes(length))


def _confine(megabytes: int) -> None:
    """Leave every way of ending to the kernel, since a parser stuck in C never lets a handler or a thread run."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for fatal in (signal.SIGALRM, signal.SIGIO):
        signal.signal(fatal, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [fatal])
    # The parent never writes to our standard input, so SIGIO comes only when it closes: the parent is gone.
    # Where that signal is not fatal, the end of the requests or the alarm ends us instead.
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    # A core file would land in the user's repository.
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # This fails if the limit is lower already, and on macOS.
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (megabytes << 20, megabytes << 20))


if __name__ == "__main__":
    serve(int(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), sys.argv[4:])
