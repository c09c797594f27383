"""The other logs whose bundles this store has taken in."""

from collections.abc import Iterable

from ...events.imports import IMPORTS
from ...events.signing import REVOKED, SIGNING
from ...kernels.proofs.notes import VerifierKey
from ...projections.audit.imported import Holding, ImportedEvents, Imports
from ...projections.audit.origin import Origin
from ...projections.checkouts import Checkouts
from ...workspace import git
from ..answer import Row
from ..session import Session


def imported(session: Session, of_any_repository: bool = False) -> list[Origin]:
    """Ids of repositories differ from store to store, so a clone is recognised by its remote or its history."""
    if not session.log.stream_version(IMPORTS):
        return []
    holdings = list(Imports.current(session.store, session.log).holdings.values())
    if not of_any_repository:
        remote = Checkouts.fold(session.log).remotes.get(session.checkout.repository)
        # A folder's path means nothing on another machine.
        remote = None if not remote or remote.startswith("/") else remote
        others = [each for each in holdings if not remote or each.project.remote != remote]
        here = _present(session, (commit for each in others for commit in each.project.ancestors))
        holdings = [each for each in holdings if each not in others or here.intersection(each.project.ancestors)]
    session.notes += (note for note in _revocations(session, holdings) if note not in session.notes)
    return [ImportedEvents(session.log.blobs, each).origin for each in holdings]


def provenance(origin: Origin) -> Row:
    """Both keys are null for this store's own events."""
    return {"origin": origin.log, "signer": origin.signer}


def _present(session: Session, commits: Iterable[str]) -> set[str]:
    asked = "".join(f"{commit}\n" for commit in set(commits)).encode()
    if not (asked and session.tree.git_folder):
        return set()
    found = git.start(session.tree.root, "cat-file", "--batch-check=%(objectname)", input=asked)()
    return set(found.decode().split("\n"))


def _revocations(session: Session, holdings: list[Holding]) -> list[str]:
    changes = (each.fields for each in session.log.read_stream(SIGNING) if each.type == "KeyChanged")
    latest = {fields["key"]: fields["change"] for fields in changes} if holdings else {}
    revoked = (VerifierKey.parse(key) for each in holdings for key in each.signers if latest.get(key) == REVOKED)
    return [f"events of {key.name} were imported under the key {key.label}, since revoked" for key in revoked]
