"""Keep the index up to date as files change, until Ctrl-C or SIGTERM.

It prints one line for each update; with --json, one object a line. Queries do not need it, but after it
they have nothing left to index.

Example: wakeline watch
"""

import argparse
import json
import signal
import sys
import time
from contextlib import suppress

from ...errors import WakelineError
from ...workspace.watcher import Watcher
from ..answer import printable
from ..session import Session

PAUSE_SECONDS = 0.1
"""An editor's save is several events, and a pause lets them come as one change."""
POLLING_SECONDS = 2.0
NAMED_PATHS_MAX = 3


def configure(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        while True:
            _watch(args)


def _watch(args: argparse.Namespace) -> None:
    """It returns when an erasure or a pruning has discarded the views."""
    with Session.of(args) as session:
        if not session.log.writable:
            raise WakelineError(f"{session.store.root} cannot be written from here, so the index cannot be kept")
        with Watcher(session.tree, [session.store.root]) as watcher:
            files = len(session.refresh(watcher.changed()).paths)
            root = str(session.tree.root)
            _say(args, {"root": root, "files": files}, f"watching {root}: {files} files")
            _follow(args, session, watcher)


def _follow(args: argparse.Namespace, session: Session, watcher: Watcher) -> None:
    warned = ""
    while session.tree.root.is_dir():
        if session.store.is_outdated:
            return
        is_due = watcher.has_news()
        time.sleep(POLLING_SECONDS if watcher.problem else PAUSE_SECONDS)
        if not is_due:
            continue
        try:
            _update(args, session, watcher.changed())
            warning = watcher.problem and f"{watcher.problem}; looking every {POLLING_SECONDS:g} s instead"
        except WakelineError as error:
            # Such as settings that were saved half written. The next save may mend them.
            warning = str(error)
            watcher.doubt()
            time.sleep(POLLING_SECONDS)
        if warning and warning != warned:
            print(f"wakeline: {printable(warning)}", file=sys.stderr, flush=True)
        warned = warning
    raise WakelineError(f"{session.tree.root} is gone")


def _update(args: argparse.Namespace, session: Session, only: set[str] | None) -> None:
    before = session.graph.files
    after = session.refresh(only).files
    if changed := sorted(path for path in before.keys() | after.keys() if before.get(path) != after.get(path)):
        more = len(changed) - NAMED_PATHS_MAX
        named = ", ".join(changed[:NAMED_PATHS_MAX]) + (f" and {more} more" if more > 0 else "")
        _say(args, {"changed": changed, "parsed": session.parsed}, f"updated {named}")


def _say(args: argparse.Namespace, fields: dict[str, object], text: str) -> None:
    print(json.dumps(fields) if args.json else printable(text), flush=True)
