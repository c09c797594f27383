"""A checkout's rules, and what a change does to them."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from ...events.log import Log
from ...events.sources import get_source
from ...kernels import facts as f
from ...kernels.gate import rules
from ...kernels.gate.change import FileChange, Version
from ...kernels.gate.rules import NAMED_WITHOUT_IMPORT, RULES_FILES, InvalidRules, Rule, Violation
from ...kernels.languages import CALL_GRAPH, language_of
from ...kernels.links import MODULE_KEY
from ...workspace.text import as_utf8
from ...workspace.tree import WorkingTree
from .versions import Versions

if TYPE_CHECKING:
    from ...projections.graph.graph import Graph

IMPORTERS_JUDGED_MAX = 50


def load(tree: WorkingTree, repairs: Sequence[FileChange] = ()) -> list[Rule]:
    """A file that is invalid on disk is read as `repairs` would leave it."""
    found: list[Rule] = []
    for path in RULES_FILES:
        try:
            found += _parsed(path, _read(tree, path))
        except InvalidRules:
            repair = next((each for each in repairs if each.path == path and each.is_known and each.after), None)
            if repair is None:
                raise
            _parsed(path, repair.after)
    return found


def committed(tree: WorkingTree, commit: str) -> list[Rule]:
    """The rules in a commit, or with an empty name those in git's index."""
    return [rule for path in RULES_FILES for rule in _parsed(path, tree.committed(path, commit))]


def protection(tree: WorkingTree, change: FileChange) -> str | None:
    """Why an agent may not make this change to a rules file. It may write a first one, and repair a broken one."""
    targets = {path: os.path.realpath(tree.root / path).casefold() for path in RULES_FILES}
    path = next((path for path, real in targets.items() if real == str(tree.root / change.path).casefold()), None)
    if path is None:
        return None
    is_broken = False
    try:
        if _parsed(path, _read(tree, path)):
            return f"{path} holds the rules, which only a person may change"
    except InvalidRules:
        is_broken = True
    try:
        is_emptied = not _parsed(path, change.after) and is_broken and b"[[" in (change.before or b"")
    except InvalidRules as error:
        return str(error)
    return f"a repair of {path} must keep its rules" if is_emptied else None


def new_violations(
    book: list[Rule],
    changes: Sequence[FileChange],
    tree: WorkingTree,
    log: Log,
    versions: Versions,
    graph: "Callable[[], Graph]",
) -> list[Violation]:
    found = rules.frozen(book, (change.path for change in changes))
    book = [rule for rule in book if rule.judges_imports or rule.judges_uses]
    before: dict[str, Version | None] = {}
    after: dict[str, Version | None] = {}
    is_affected = False
    for change in changes:
        path, language = change.path, language_of(change.path)
        if not book or not language or not change.is_known:
            continue
        old, new = before[path], after[path] = versions.of(path, change.before), versions.of(path, change.after)
        binding = [rule for rule in book if rule.must_pass_through or rule.covers(path)]
        if new and new.facts is None and (old is None or old.facts) and language.depth == CALL_GRAPH:
            found += (Violation.of(rule, path, 1, "could not be parsed, so it cannot be judged") for rule in binding)
        names_count = language.family in NAMED_WITHOUT_IMPORT
        is_affected |= any(rule.judges_uses or names_count for rule in binding) or _imports(old) != _imports(new)
    # Most edits get by without the resolver, and so without the time that it takes to load.
    return found + _resolved(book, before, after, tree, log, graph()) if is_affected else found


def _resolved(
    book: list[Rule],
    before: dict[str, Version | None],
    after: dict[str, Version | None],
    tree: WorkingTree,
    log: Log,
    graph: "Graph",
) -> list[Violation]:
    from ...projections.graph.linking import Units
    from ...projections.graph.proposal import as_if
    from ...projections.graph.violations import Judge

    units = Units(log)

    def judge(files: dict[str, Version | None], also: Sequence[str] = ()) -> Judge:
        def source(path: str) -> bytes:
            version = files.get(path)
            return version.source if version else as_utf8(get_source(log.blobs, graph.files[path].source) or b"")

        proposed = as_if(graph, units, {path: version and version.facts for path, version in files.items()}, also)
        return Judge(proposed, lambda path: (tree.root / path).exists(), source)

    will_be = judge(after)
    # A file that now passes on something forbidden may be outside the rule, while those that import it are not.
    relays = [
        (path, MODULE_KEY)
        for path in after
        if any(each.is_named_by(rule.forbidden_imports) for each in will_be.dependencies(path) for rule in book)
    ]
    importers = {use.holder.path for _, use in graph.uses_of(relays)} - after.keys()
    also = sorted(path for path in importers if any(rule.covers(path) for rule in book))[:IMPORTERS_JUDGED_MAX]
    if also:
        will_be = judge(after, also)
    paths = [*after, *also]
    broken = will_be.violations(book, paths)
    # The old files are resolved only to excuse what was already so.
    if not broken and not any(rule.no_new_cycles for rule in book):
        return []
    was = judge(before, also)
    return [*rules.added(was.violations(book, paths), broken), *will_be.new_cycles(book, after, was)]


def _imports(version: Version | None) -> object:
    """All that decides what a file imports, without its lines."""
    if version is None or (facts := version.facts) is None:
        return None
    from ...kernels.resolution.units import Unit

    shapes = Unit("", facts).shapes()
    sites = [shapes[site[2]] for site in facts.sites if site[0] == f.IMPORTS]
    return sites, facts.data, len(facts.definitions) > 1


def _read(tree: WorkingTree, path: str) -> bytes | None:
    try:
        # A named pipe in its place would wait for a writer.
        with open(tree.root / path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            return file.read(rules.RULES_BYTES_MAX + 1)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InvalidRules(f"{path} cannot be read: {error.strerror}") from error


def _parsed(path: str, content: bytes | None) -> list[Rule]:
    # Measured before it is decoded, since the start of a longer file in UTF-16 would shrink to fit.
    if len(content or b"") > rules.RULES_BYTES_MAX:
        raise InvalidRules(f"{path} is over {rules.RULES_BYTES_MAX} bytes")
    return rules.parse(path, as_utf8(content)) if content else []
