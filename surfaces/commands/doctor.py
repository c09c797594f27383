"""Check the installation, the store and this repository, and say how to mend what is wrong.

For each connected host, it runs the hook in that host's settings on an edit that must be denied.
It exits 1 if anything fails. It indexes nothing, and the trial edit is neither written nor logged.

Example: wakeline doctor
"""

import argparse
import shutil
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...actors.indexer.extracting import extract_source
from ...errors import WakelineError
from ...events.log import Log
from ...kernels.gate.rules import InvalidRules
from ...kernels.languages import all_languages
from ...projections.checkouts import Checkouts
from ...projections.graph.graph import Graph
from ...projections.graph.segment import DamagedView
from ...projections.graph.view import GraphView
from ...workspace import git, vaults
from ...workspace.keyring import Keyring
from ...workspace.pool import Failure, Pool
from ...workspace.settings import Settings
from ...workspace.store import Store
from ...workspace.tree import WorkingTree
from ..answer import Answer, Row, Section
from ..gate import rulebook, switch
from ..gate.hosts import HOSTS
from ..proof.opening import progress_bar
from ..proof.removing import uncompacted
from ..proof.verifying import verify
from ..setup.proof import Connection

FREE_MEGABYTES_MIN = 200
GIT_VERSION_MIN = (2, 31)


def configure(parser: argparse.ArgumentParser) -> None:
    """The common options are all that it takes."""


def run(args: argparse.Namespace) -> Answer:
    checks: dict[str, Callable[[argparse.Namespace], str]] = {
        "python": lambda _: sys.version.split()[0],
        "git": _git,
        "parsers": _parsers,
        "store": _store,
        "log": _log,
        "audit": _audit,
        "settings": _settings,
        "graph": _graph,
        "rules": _rules,
        "gate": _gate,
        **{f"{host} hooks": partial(_hooks, host) for host in HOSTS},
    }
    rows: list[Row] = []
    for name, check in checks.items():
        try:
            if detail := check(args):
                rows.append({"check": name, "ok": True, "detail": detail})
        except (WakelineError, OSError) as error:
            rows.append({"check": name, "ok": False, "detail": str(error)})
    is_hooked = any(row["check"].endswith(" hooks") for row in rows)
    notes = [] if is_hooked else ["no host calls the gate here; `wakeline setup HOST` connects one"]
    section = Section("results", rows, _line, whole=True)
    return Answer(sections=[section], notes=notes, exit_code=int(not all(row["ok"] for row in rows)))


def _line(row: Row) -> str:
    return f"{'ok  ' if row['ok'] else 'FAIL'} {row['check']}: {row['detail']}"


def _git(args: argparse.Namespace) -> str:
    version = git.ask(Path.cwd(), "--version").split()[2]
    if tuple(map(int, version.split(".")[:2])) < GIT_VERSION_MIN:
        raise WakelineError(f"{version} is too old; install {'.'.join(map(str, GIT_VERSION_MIN))} or later")
    return version


def _parsers(args: argparse.Namespace) -> str:
    jobs = [(b"\n", language.name) for language in all_languages().values() if language.grammar and language.suffixes]
    with Pool() as pool:
        failures = [
            f"{name}: {got.reason}" for (_, name), got in pool.map(extract_source, jobs) if type(got) is Failure
        ]
    if failures:
        raise WakelineError(f"{'; '.join(failures)}; install Wakeline again")
    return f"{len(jobs)} languages load in a worker"


def _store(args: argparse.Namespace) -> str:
    store = Store.locate(args.store)
    megabytes = shutil.disk_usage(store.root).free // 10**6
    if not Log.open(store.log_folder).writable:
        raise WakelineError(f"{store.root} cannot be written from here, so answers may be stale")
    if megabytes < FREE_MEGABYTES_MIN:
        raise WakelineError(f"only {megabytes} MB are free at {store.root}; free some, or name another with --store")
    return f"{store.root}, with {megabytes} MB free"


def _log(args: argparse.Namespace) -> str:
    with progress_bar() as progress:
        verdict = verify(Store.locate(args.store), (), (), progress)
    if verdict.exit_code:
        raise WakelineError(f"{verdict.sections[0].rows[0]['problem']}; `wakeline audit verify` says more")
    return f"{verdict.fields['events']} events and {verdict.fields['blobs']} blobs, each matching its hash"


def _audit(args: argparse.Namespace) -> str:
    store = Store.locate(args.store)
    ring, kept_in = Keyring(store), vaults.configured(store)
    if position := uncompacted(Log.open(store.log_folder)):
        raise WakelineError(f"what was erased at @{position} may still be on disk; `wakeline audit compact` removes it")
    if kept_in and ring.key_file != ring.own_key_file and not ring.key_file.exists():
        raise WakelineError(f"the signing key {ring.key_file} is not there, so no checkpoint can be written")
    return f"checkpoints go to {' and '.join(map(str, kept_in))}" if kept_in else "no place is set for checkpoints"


def _settings(args: argparse.Namespace) -> str:
    settings = Settings.of(WorkingTree.around(args.directory).root)
    settings.excluder()
    return f"{len(settings.exclude)} excludes"


def _graph(args: argparse.Namespace) -> str:
    store = Store.locate(args.store)
    log = Log.open(store.log_folder)
    checkout = Checkouts.fold(log).at(WorkingTree.around(args.directory))
    head, graph = GraphView(store, log, checkout).stored() if checkout else (None, Graph())
    if head is None:
        return "not built yet; the first query builds it"
    try:
        for segment in graph.segments:
            segment.verify()
    except DamagedView as damage:
        raise WakelineError(f"{damage}; `wakeline replay` rebuilds it") from damage
    skipped = sum(bool(file.skipped) for file in graph.files.values())
    return f"{len(graph.paths)} files, {skipped} skipped, as of event {head.position}"


def _rules(args: argparse.Namespace) -> str:
    try:
        return f"{len(rulebook.load(WorkingTree.around(args.directory)))} rules"
    except InvalidRules as error:
        raise WakelineError(f"{error}. The gate denies every edit until that file is repaired") from error


def _gate(args: argparse.Namespace) -> str:
    if switch.off_since(WorkingTree.around(args.directory)):
        raise WakelineError("it is off, so every edit passes; `wakeline gate on` switches it on")
    return "on"


def _hooks(host: str, args: argparse.Namespace) -> str:
    """Empty for a host that is not connected."""
    tree = WorkingTree.around(args.directory)
    connection = Connection(host, tree)
    if connection.sources and switch.off_since(tree):
        raise WakelineError("registered, but not proven while the gate is off")
    return connection.prove(Store.at(args.store).root) if connection.sources else ""
