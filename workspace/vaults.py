"""The places outside the store where checkpoints are kept: a file holds the latest, and a git ref all of them."""

import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..errors import WakelineError
from . import git
from .audit_settings import AuditSettings
from .store import Store, write_atomically
from .text import as_utf8

NOTE_BYTES_MAX = 16 << 20
# No identity of the user's is needed or recorded, and none of the repository's hooks runs.
_GIT_SETTINGS = {
    "user.name": "Wakeline",
    "user.email": "wakeline@localhost",
    "core.hooksPath": os.devnull,
    "i18n.commitEncoding": "UTF-8",
}


class FileVault(NamedTuple):
    path: Path

    def __str__(self) -> str:
        return str(self.path)

    def notes(self, most: int = 0) -> list[str]:
        return [note] if self.path.exists() and (note := read_note(self.path)).strip() else []

    def keep(self, note: str) -> None:
        # A folder that is missing may be a disk that is not mounted.
        if not self.path.parent.is_dir():
            raise WakelineError(f"there is no folder {self.path.parent} for the checkpoint")
        write_atomically(self.path.resolve(), note.encode())


class RefVault(NamedTuple):
    """Each is the message of a commit, so a server that allows no forced push keeps them all."""

    path: Path
    ref: str

    def __str__(self) -> str:
        return f"{self.ref} in {self.path}"

    def notes(self, most: int = 0) -> list[str]:
        """The latest first."""
        if not (tip := self._tip()):
            return []
        options = ("-z", "--format=%B", "--no-show-signature", "--encoding=UTF-8", f"--max-count={most or -1}")
        return git.start(self.path, "log", *options, tip, "--")().decode(errors="replace").split("\0")[:-1]

    def keep(self, note: str) -> None:
        tip = self._tip()
        tree = self._git("hash-object", "-w", "-t", "tree", os.devnull)
        with tempfile.NamedTemporaryFile(prefix="wakeline-note-") as message:
            message.write(note.encode())
            message.flush()
            commit = self._git("commit-tree", "--no-gpg-sign", *(("-p", tip) if tip else ()), "-F", message.name, tree)
        self._git("update-ref", self.ref, commit, tip)

    def _tip(self) -> str:
        if not (self.ref.startswith("refs/") and git.ask(Path("/"), "check-ref-format", "--normalize", self.ref)):
            raise WakelineError(f"{self.ref!r} is not the full name of a ref, such as refs/wakeline/checkpoints")
        self._git("rev-parse", "--git-dir")
        return git.ask(self.path, "show-ref", "--verify", "--hash", self.ref)

    def _git(self, *args: str) -> str:
        return git.start(self.path, *args, config=_GIT_SETTINGS)().decode(errors="replace").strip()


Vault = FileVault | RefVault


def configured(store: Store) -> list[Vault]:
    settings = AuditSettings.of(store)
    file, repository = settings.path_of("checkpoint_file", store), settings.path_of("checkpoint_repository", store)
    return [
        *([FileVault(file)] if file else []),
        *([RefVault(repository, settings.checkpoint_ref)] if repository else []),
    ]


def read_note(path: Path) -> str:
    """A note or a proof, as it was before an editor or a shell saved it. None of that touches what is signed."""
    try:
        with open(path, "rb") as file:
            data = file.read(NOTE_BYTES_MAX + 1)
    except OSError as error:
        raise WakelineError(f"cannot read {path}: {error.strerror}") from error
    if len(data) > NOTE_BYTES_MAX:
        raise WakelineError(f"{path} is over {NOTE_BYTES_MAX >> 20} MB, so it is no checkpoint or proof")
    return "".join(f"{line.strip().decode()}\n" for line in as_utf8(data).strip().splitlines())
