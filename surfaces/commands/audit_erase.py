"""Remove a leaked secret from the log, every view and the undo journal, for good. Every proof stays valid.

Take it out of your files first, and try --dry-run. The text comes from a file or standard input, one secret a line,
and is never logged. Each blob that holds it goes whole. It exits 1 if some of it cannot be erased.
Afterwards, `audit compact` takes the bytes out of the log's file.

Example: wakeline audit erase --text-from - --why "a key was pasted into a prompt"
"""

import argparse
import getpass
import sys

from ...errors import WakelineError
from ...events.merkle import HASH_BYTES
from ...kernels.leaks import Leak
from ...workspace.text import as_utf8
from ...workspace.tree import WorkingTree
from ..answer import Answer
from ..proof.erasing import Wanted, erase
from ..proof.opening import checkout_of, opened, path, position, progress_bar

TEXT_BYTES_MAX = 1 << 20


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--text-from", metavar="FILE", help="whatever holds a line of this file; - is standard input")
    add("--path", metavar="PATH", action="append", default=[], help="every version of this file")
    add("--entry", metavar="ID", action="append", default=[], help="the text of a note, a decision or a task")
    add("--event", metavar="POSITION", type=position, action="append", default=[], help="the prose of an event")
    add("--blob", metavar="HASH", type=sha256, action="append", default=[], help="a blob, or a file by its SHA-256")
    add("--why", metavar="TEXT", default="", help="the reason, which is logged")
    add("--dry-run", action="store_true", help="list what would go, and change nothing")
    add("--force", action="store_true", help="even what is under a hold")


def run(args: argparse.Namespace) -> Answer:
    if not (args.text_from or args.path or args.entry or args.event or args.blob):
        raise WakelineError("say what to erase, with --text-from, --path, --entry, --event or --blob")
    leak = Leak(_read(args.text_from)) if args.text_from else None
    wanted = Wanted(leak, entries=args.entry, positions=args.event, hashes=args.blob)
    store, log, actor = opened(args)
    if args.path:
        tree = WorkingTree.around(args.directory)
        wanted.repository, wanted.paths = checkout_of(log, tree).repository, list(map(tree.relative, args.path))
    with progress_bar() as progress:
        return erase(store, log, actor, wanted, args.why, progress, dry_run=args.dry_run, force=args.force)


def sha256(text: str) -> bytes:
    """An argparse type."""
    if len(hash := bytes.fromhex(text)) != HASH_BYTES:
        raise ValueError(text)
    return hash


def _read(name: str) -> str:
    if name == "-" and sys.stdin.isatty():
        return getpass.getpass("The text to erase, which is not shown: ")
    try:
        with sys.stdin.buffer if name == "-" else open(path(name), "rb") as file:
            data = file.read(TEXT_BYTES_MAX + 1)
    except OSError as error:
        # The name is not quoted, for it may be the secret itself.
        raise WakelineError(f"--text-from takes a file, or - for standard input: {error.strerror}") from error
    if len(data) > TEXT_BYTES_MAX:
        raise WakelineError(f"the text to erase is over {TEXT_BYTES_MAX >> 20} MB; --path erases a whole file")
    return as_utf8(data).decode()
