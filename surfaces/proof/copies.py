"""Backing up, restoring and compacting. Each copies the log's rows to a new file, and verifies that before using it."""

import gc
import os
import shutil
import tempfile
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ...actors.memory.checkpoints import sign_checkpoint
from ...errors import WakelineError
from ...events import copying
from ...events.database import DATA_FILE, Damaged, StorageError, sync_folders
from ...events.inspection import Problem
from ...events.log import Log
from ...events.removals import REMOVALS, LogCompacted
from ...events.signing import SIGNING, LogRestored
from ...kernels.progress import Progress
from ...workspace import vaults
from ...workspace.keyring import Keyring
from ...workspace.pool import Failure
from ...workspace.settings import STORE_SETTINGS_FILE
from ...workspace.store import PRIVATE_FOLDER, Store, write_atomically
from ..answer import Answer
from .examining import Report, examine, pool_for, seconds_for
from .verifying import checked_against, refusal

REPLACED = "replaced"
SAVED_SETTINGS = "saved-settings.toml"
"""Under their own name, they would have `audit verify` compare a backup with checkpoints that came after it."""
_DRAFT = "draft"


def backup(store: Store, actor: str, target: Path, progress: Progress) -> Answer:
    """The folder appears whole or not at all. It is itself a store, without views and without the signing key."""
    _require_log(store)
    if target.resolve().is_relative_to(store.root):
        raise WakelineError(f"{target} is inside the store, and would be lost with it")
    if os.path.lexists(target) and (not target.is_dir() or any(target.iterdir())):
        raise WakelineError(f"{target} exists; a backup takes a new folder, so that it never spoils an earlier one")
    target.parent.mkdir(parents=True, exist_ok=True)
    notes = []
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        copy = Store(Path(scratch, _DRAFT))
        copy.root.mkdir(PRIVATE_FOLDER)
        with copying.in_use(store.log_folder):
            report = _copied(store.log_folder, copy.log_folder, progress)
        if report.problems:
            return refusal(report, ["no backup was made; to keep the damaged log, copy its folder"])
        try:
            note = sign_checkpoint(store, Log.open(store.log_folder), actor, size=report.size)[0]
            write_atomically(Keyring(copy).last_signed_file, note.encode())
        except (WakelineError, OSError) as error:
            notes.append(f"the backup has no checkpoint: {error}")
        _copy_trust(Keyring(store), Keyring(copy))
        _copy_file(store.root / STORE_SETTINGS_FILE, copy.root / SAVED_SETTINGS)
        size = (copy.log_folder / DATA_FILE).stat().st_size
        sync_folders(copy.root)
        copy.root.rename(target.resolve())
        sync_folders(target.parent)
    header = [f"{target}: {report.size} events and {report.counts['blobs']} blobs, verified, {size / 1e6:.1f} MB"]
    return Answer({"path": str(target), "events": report.size, "bytes": size}, header, notes=notes)


def restore(store: Store, actor: str, source: Store, replace: bool, progress: Progress) -> Answer:
    """The backup is left as it is. A log that is replaced is set aside, never deleted."""
    if not (source.log_folder / DATA_FILE).exists():
        raise WakelineError(f"{source.root} is not a backup: it has no log/{DATA_FILE}")
    if source.root == store.root:
        raise WakelineError("that is the store itself; --store names the one to make")
    saved, ring, notes = Keyring(source), Keyring(store), []
    signed = [(str(saved.last_signed_file), note) for note in vaults.FileVault(saved.last_signed_file).notes()]
    with _alone(store) as draft:
        if (store.log_folder / DATA_FILE).exists() and not replace:
            raise WakelineError(f"{store.root} has a log; --store names a new store, or --replace sets that log aside")
        with copying.in_use(source.log_folder):
            problems = _copy(source.log_folder, draft.log_folder)
        report = Report(problems=problems) if problems else checked_against(draft, signed, saved.trusted(), progress)[0]
        if report.problems:
            return refusal(report, [f"{source.root} was not restored"])
        if (store.log_folder / DATA_FILE).exists():
            notes.append(f"the log that was here is in {_set_aside(store)}; anything erased since the backup is back")
        store.discard_views()
        ring.last_signed_file.unlink(missing_ok=True)
        copying.install(draft.log_folder, store.log_folder)
        _copy_trust(saved, ring)
        _copy_file(saved.last_signed_file, ring.last_signed_file)
        if not (store.root / STORE_SETTINGS_FILE).exists():
            _copy_file(source.root / SAVED_SETTINGS, store.root / STORE_SETTINGS_FILE)
    Log.open(store.log_folder).append([(SIGNING, LogRestored())], actor=actor)
    notes.append(f"a checkpoint of more than {report.size} events will not verify here, since those events are lost")
    header = [f"{store.root}: {report.size} events restored and verified; views are rebuilt as they are needed"]
    return Answer({"path": str(store.root), "events": report.size}, header, notes=notes)


def compact(store: Store, actor: str, progress: Progress) -> Answer:
    _require_log(store)
    file = store.log_folder / DATA_FILE
    with _alone(store) as draft:
        before = file.stat().st_size
        report = _copied(store.log_folder, draft.log_folder, progress)
        if report.problems:
            return refusal(report, ["the log was not compacted"])
        copying.install(draft.log_folder, store.log_folder)
        after = file.stat().st_size
        store.discard_earlier_views()
    Log.open(store.log_folder).append([(REMOVALS, LogCompacted(report.size))], actor=actor)
    header = [f"compacted from {before / 1e6:.1f} MB to {after / 1e6:.1f} MB; all {report.size} events verified"]
    note = "the old file is deleted, but the disk, its snapshots and earlier backups may still have its bytes"
    return Answer({"bytes_before": before, "bytes_after": after, "events": report.size}, header, notes=[note])


def _require_log(store: Store) -> None:
    if not (store.log_folder / DATA_FILE).exists():
        raise WakelineError(f"there is no log in {store.log_folder}")


@contextmanager
def _alone(store: Store) -> Generator[Store]:
    """With the log closed everywhere, and a scratch store on the same disk."""
    # A log that this process has dropped stays open until it is collected.
    gc.collect()
    draft = Store(store.log_folder / _DRAFT)
    with ExitStack() as stack:
        try:
            stack.enter_context(copying.sole_use(store.log_folder))
        except copying.InUse as error:
            raise copying.InUse(
                f"{error}{_users(store.log_folder / DATA_FILE)}, so nothing was changed. "
                "End the agents' sessions and any `watch` or `serve`, run `wakeline down`, and try again"
            ) from error
        # One that was interrupted may hold what has been erased since.
        shutil.rmtree(draft.root, ignore_errors=True)
        draft.root.mkdir(PRIVATE_FOLDER)
        stack.callback(shutil.rmtree, draft.root, ignore_errors=True)
        yield draft


def _users(file: Path) -> str:
    import psutil

    users = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(opened.path == str(file) for opened in process.open_files()):
                users.append(f"{process.name()} {process.pid}")
    return f" ({', '.join(users)})" if users else ""


def _copied(source: Path, target: Path, progress: Progress) -> Report:
    problems = _copy(source, target)
    return Report(problems=problems) if problems else examine(target, (), progress)


def _copy(source: Path, target: Path) -> list[Problem]:
    """In a worker, since a damaged file can crash LMDB."""
    with pool_for(source) as pool:
        ((_, result),) = pool.map(_copy_in_worker, [(source, target)], seconds_for(source))
    if isinstance(result, StorageError):
        raise result
    return [Problem(None, f"the log in {source} cannot be read through: {result.reason}")] if result else []


def _copy_in_worker(job: tuple[Path, Path]) -> Failure | StorageError | None:
    try:
        copying.copy_rows(*job)
    except Damaged as damage:
        return Failure(damage.reason)
    except StorageError as error:
        return error


def _set_aside(store: Store) -> Path:
    """As a store of its own, with what is needed to verify it."""
    (store.root / REPLACED).mkdir(PRIVATE_FOLDER, exist_ok=True)
    aside = Store(Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=store.root / REPLACED)))
    aside.log_folder.mkdir(PRIVATE_FOLDER)
    os.link(store.log_folder / DATA_FILE, aside.log_folder / DATA_FILE)
    _copy_trust(Keyring(store), Keyring(aside))
    _copy_file(Keyring(store).last_signed_file, Keyring(aside).last_signed_file)
    sync_folders(aside.log_folder, aside.root, aside.root.parent)
    return aside.root


def _copy_trust(source: Keyring, target: Keyring) -> None:
    _copy_file(source.origin_file, target.origin_file)
    if keys := source.trusted():
        target.set_trusted(list(dict.fromkeys([*target.trusted(), *keys])))


def _copy_file(source: Path, target: Path) -> None:
    if source.exists():
        write_atomically(target, source.read_bytes(), mode=0o600)
