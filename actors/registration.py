"""Gives a working tree its ids, and keeps them with it when it moves."""

import os
from weakref import WeakKeyDictionary

from ..events.event import Event
from ..events.indexing import CheckoutBound, RepositoryRegistered
from ..events.log import Conflict, Log
from ..projections.checkouts import STREAM, Checkout, Checkouts
from ..workspace.tree import WorkingTree

_folded: WeakKeyDictionary[Log, Checkouts] = WeakKeyDictionary()


def register(log: Log, tree: WorkingTree, actor: str) -> Checkout:
    """The tree's checkout. When that is known and its identity is unchanged, this neither writes nor runs git."""
    # A conflict means that another process has made progress, so the loop ends.
    while True:
        checkouts = checkouts_of(log)
        known = checkouts.at(tree)
        if known and (not log.writable or _is_current(checkouts.bindings[known.id], tree)):
            return known
        bound, events = _bind(checkouts, tree)
        try:
            log.append([(STREAM, event) for event in events], actor=actor, expect={STREAM: checkouts.version})
        except Conflict:
            continue
        return Checkout(bound.checkout, bound.repository, tree.root)


def checkouts_of(log: Log) -> Checkouts:
    """A fleet registers each of its repositories, and a fold for each would make a quiet run quadratic."""
    if log not in _folded or _folded[log].version != log.stream_version(STREAM):
        _folded[log] = Checkouts.fold(log)
    return _folded[log]


def _is_current(bound: CheckoutBound, tree: WorkingTree) -> bool:
    return (bound.identity, bound.git_folder) == (tree.identity(), _git_folder(tree))


def _bind(checkouts: Checkouts, tree: WorkingTree) -> tuple[CheckoutBound, list[Event]]:
    # The identity is read first, so that a remote which changes meanwhile is noticed the next time.
    identity, remote = tree.identity(), tree.remote()
    if earlier := _moved(checkouts, identity) or _staying(checkouts, tree, remote):
        checkout, repository = earlier.checkout, earlier.repository
    else:
        checkout, repository = _new_id(), _relative(checkouts, tree, remote) or _new_id()
    bound = CheckoutBound(checkout, repository, bytes(tree.root), _git_folder(tree), identity, tree.ancestor())
    # Only a repository's first checkout speaks for it: a local clone's remote is just the folder that it came from.
    speaks = all(other.id == checkout for other in checkouts.of_repository(repository)[:1])
    if repository not in checkouts.remotes or (speaks and remote and remote != checkouts.remotes[repository]):
        return bound, [RepositoryRegistered(repository, remote), bound]
    return bound, [bound]


def _moved(checkouts: Checkouts, identity: str) -> CheckoutBound | None:
    """A copy has the identity of its original too, but there the original is still in place."""
    twins = (bound for bound in checkouts.bindings.values() if bound.identity == identity)
    return next((bound for bound in twins if checkouts.is_gone(bound.checkout)), None)


def _staying(checkouts: Checkouts, tree: WorkingTree, remote: str | None) -> CheckoutBound | None:
    """The checkout that was in this folder before, unless another project has replaced it."""
    if not (known := checkouts.at(tree)):
        return None
    bound = checkouts.bindings[known.id]
    if remote and remote == checkouts.remotes[bound.repository]:
        return bound
    return bound if not (bound.ancestor and tree.git_folder) or tree.has_commit(bound.ancestor) else None


def _relative(checkouts: Checkouts, tree: WorkingTree, remote: str | None) -> str | None:
    """The known repository that a new checkout belongs to, by the strongest evidence that there is."""
    if not tree.git_folder:
        return None
    present = [bound for bound in checkouts.bindings.values() if not checkouts.is_gone(bound.checkout)]
    for bound in present:
        is_worktree = bound.git_folder == _git_folder(tree) and bound.path != bytes(tree.root)
        if is_worktree or os.fsdecode(bound.path) == remote:
            return bound.repository
    for repository, known_remote in checkouts.remotes.items():
        if known_remote and known_remote in (remote, str(tree.root)):
            return repository
    # A backup restored elsewhere may have lost its timestamps, and then only its history tells whose it is.
    lost = {
        bound.ancestor: bound.repository
        for bound in checkouts.bindings.values()
        if bound.ancestor and not checkouts.remotes[bound.repository] and checkouts.is_gone(bound.checkout)
    }
    return next((repository for ancestor, repository in lost.items() if tree.has_commit(ancestor)), None)


def _git_folder(tree: WorkingTree) -> bytes | None:
    return bytes(tree.git_folder) if tree.git_folder else None


def _new_id() -> str:
    return os.urandom(8).hex()
