"""The two versions that `verify` compares: a commit and the working tree, two commits, or the tree and a patch."""

from functools import partial
from typing import NamedTuple

from ...errors import WakelineError
from ...events.history import Wanted
from ...events.indexing import IndexedFile, facts_name
from ...events.sources import get_source, pack_source, put_sources
from ...kernels.gate.change import FileChange
from ...kernels.languages import language_of
from ...projections.contracts.change import Change
from ...projections.contracts.code import Code
from ...projections.graph.graph import Graph
from ...projections.temporal.graphs import PastView
from ...workspace import commits, diff, git
from ...workspace.settings import Settings
from ...workspace.text import as_utf8
from ..history.past import graph_at
from ..history.points import commit_of
from ..history.trees import request_sweep
from ..queries.check import changes_of_diff, changes_of_patch
from ..session import Session


class Subject(NamedTuple):
    session: Session
    change: Change
    base: str | None
    """The commit that the change starts from. A patch starts from the working tree."""
    head: str | None
    edits: list[FileChange]
    """Every file that differs, source or not."""
    notes: list[str]


def subject_of(session: Session, base: str | None, patch: bytes | None) -> Subject:
    """`base` is a commit, or `FROM..TO`. What has happened on it since the two parted is not part of the change."""
    tree, start, head = session.tree, None, None
    if patch is not None:
        edits = changes_of_patch(session, patch) if patch.strip() else []
        old, new = session.graph, _with(session, {each.path: each.after for each in edits})
    elif not tree.git_folder:
        raise WakelineError(f"{tree.root} is not a git repository, so only a patch can be verified")
    else:
        first, dots, last = (base or "HEAD").replace("...", "..").partition("..")
        head = commit_of(session, last or "HEAD") if dots else None
        if base or tree.commit():
            start = commit_of(session, first or "HEAD")
            start = (base and git.ask(tree.root, "merge-base", start, head or "HEAD")) or start
        if head and start:
            edits = _between(session, start, head)
            old, new = graph_at(session, start), graph_at(session, head)
        else:
            edits = changes_of_diff(tree, start, False)
            old, new = _with(session, {each.path: each.before for each in edits}), session.graph
    change = Change(session.log, code_of(session, old), code_of(session, new))
    return Subject(session, change, start, head, edits, [])


def code_of(session: Session, graph: Graph) -> Code:
    return Code(graph, partial(_source, session, graph))


def _with(session: Session, contents: dict[str, bytes | None]) -> Graph:
    """The working tree's graph with other contents in some files. It costs what they cost, however large the rest."""
    files, blobs = dict(session.graph.files), session.log.blobs
    settings, sources = Settings.of(session.tree.root), {}
    excluded = settings.excluder()
    for path, content in contents.items():
        language = language_of(path)
        is_skipped = path in files and files[path].skipped
        if language and not excluded(path) and not is_skipped:
            files.pop(path, None)
            if content is not None and len(content) <= settings.max_file_bytes:
                sources[path] = pack_source(content, as_utf8(content))[0], language
    named = {path: facts_name(source.blob.hash, language.recipe) for path, (source, language) in sources.items()}
    known = {
        path: blobs.named(facts_name(source.hash, language.recipe)) for path, (source, language) in sources.items()
    }
    lacking = [each for path, each in sources.items() if not blobs.has(known[path] or blobs.named(named[path]) or b"?")]
    if lacking:
        if not session.log.writable:
            raise WakelineError(f"{session.store.root} cannot be written from here, and lacks the other version")
        put_sources(blobs, (source for source, _ in lacking))
        request_sweep(session, Wanted(sources=sorted((source.blob.hash, each.name) for source, each in lacking)))
    for path, (source, language) in sources.items():
        facts = known[path] or blobs.named(named[path])
        files[path] = IndexedFile(source.hash, facts, language.recipe, None if facts else "it could not be parsed")
    if files == session.graph.files:
        return session.graph
    return PastView(session.store, session.log, session.checkout.repository, files).current(session.progress)


def _between(session: Session, start: str, head: str) -> list[FileChange]:
    root = session.tree.root
    listings, bytes_max = [commits.listing(root, each)[0] for each in (start, head)], Settings.of(root).max_file_bytes
    with commits.Objects() as objects:

        def content(listing: dict[str, commits.Entry], path: str) -> bytes | None:
            return objects.source(listing[path], bytes_max) if path in listing else None

        paths = diff.paths_between(root, start, head)
        return [FileChange(path, content(listings[0], path), content(listings[1], path)) for path in paths]


def _source(session: Session, graph: Graph, path: str) -> bytes:
    data = get_source(session.log.blobs, graph.files[path].source)
    if data is None:
        raise WakelineError(f"the source of {path} is not in the store; it may have been erased or pruned")
    return as_utf8(data)
