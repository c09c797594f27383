"""Is the log whole, and does it extend the checkpoints that were kept?"""

from collections.abc import Sequence

from ...errors import WakelineError
from ...events.database import DATA_FILE
from ...events.inspection import Problem
from ...kernels.progress import Progress
from ...kernels.proofs.checkpoints import Checkpoint, open_checkpoint
from ...kernels.proofs.notes import VerifierKey, encoded
from ...kernels.proofs.tree import NotVerified
from ...workspace import vaults
from ...workspace.keyring import Keyring
from ...workspace.store import Store
from ..answer import Answer, Row, Section
from .examining import Report, examine

Note = tuple[str, str]
"""Where a signed note was found, and the note."""


def verify(store: Store, given: Sequence[Note], keys: Sequence[VerifierKey], progress: Progress) -> Answer:
    """With no notes, those of the settings and the store's last are used; with no keys, those that it trusts."""
    ring, caveats = Keyring(store), []
    outside = list(given) or _configured_notes(store, caveats)
    trusted = list(keys) or ring.trusted()
    last = vaults.FileVault(ring.last_signed_file)
    own = [] if given or keys else [(str(last), note) for note in last.notes()]
    report, checkpoints = checked_against(store, [*outside, *own], trusted, progress)
    covered = max((checkpoint.size for where, checkpoint in checkpoints if where != str(last)), default=None)
    if report.problems:
        return refusal(report, caveats)
    if covered is None:
        caveats.append("without a checkpoint from outside the store, a log cut short or rewritten whole would pass")
    elif covered < report.size:
        caveats.append(f"no checkpoint covers the {report.size - covered} events after @{covered}")
    if masked := report.counts["masked"]:
        caveats.append(f"{masked} files are stored with secrets masked, and no event vouches for those copies")
    blobs, removed = report.counts["blobs"], report.counts["removed"]
    header = [f"verified: {report.size} events and their tree, {blobs} blobs, {removed} tombstones"]
    header += [] if covered is None else [f"the log extends the checkpoint of {covered} events"]
    fields = {"verified": True, "events": report.size, "blobs": blobs, "tombstones": removed, "covered": covered}
    fields |= {"root": encoded(report.roots[report.size]), "first_bad_position": None}
    return Answer(fields, header, [Section("results", [], _line)], notes=caveats)


def checked_against(
    store: Store, notes: Sequence[Note], trusted: Sequence[VerifierKey], progress: Progress
) -> tuple[Report, list[tuple[str, Checkpoint]]]:
    """The report has a problem too for each note that is not trusted, or that the log does not extend."""
    checkpoints, problems = [], []
    for where, note in notes:
        try:
            checkpoints.append((where, open_checkpoint(note, trusted)))
        except NotVerified as error:
            problems.append(Problem(None, f"{where}: {error}"))
    if notes and not (store.log_folder / DATA_FILE).exists():
        return Report(problems=[Problem(None, f"there is no log in {store.log_folder}"), *problems]), checkpoints
    report = examine(store.log_folder, {checkpoint.size for _, checkpoint in checkpoints}, progress)
    report.problems += problems + (contradictions(report, checkpoints) if report.roots else [])
    return report, checkpoints


def refusal(report: Report, caveats: Sequence[str] = ()) -> Answer:
    first = min((problem.position for problem in report.problems if problem.position), default=None)
    rows = [{"position": problem.position, "problem": problem.what} for problem in report.problems]
    return Answer(
        {"verified": False, "events": report.size, "first_bad_position": first},
        [f"NOT VERIFIED: the first bad position is @{first}" if first else "NOT VERIFIED"],
        [Section("results", rows, _line)],
        notes=[*caveats, "nothing was changed or repaired"],
        exit_code=NotVerified.exit_code,
    )


def _configured_notes(store: Store, caveats: list[str]) -> list[Note]:
    notes: list[Note] = []
    for vault in vaults.configured(store):
        notes += ((str(vault), note) for note in vault.notes())
        if not notes or notes[-1][0] != str(vault):
            caveats.append(f"{vault} holds no checkpoint; if one was written there, it has been removed")
    return notes


def notes_of(vault: vaults.Vault) -> list[Note]:
    """For one that the user names, and which must therefore hold some."""
    notes = [vaults.read_note(vault.path)] if isinstance(vault, vaults.FileVault) else vault.notes()
    if not notes:
        raise WakelineError(f"there is no {vault}")
    return [(str(vault), note) for note in notes]


def contradictions(report: Report, checkpoints: Sequence[tuple[str, Checkpoint]]) -> list[Problem]:
    """The smallest checkpoint that fails, with the largest before it that holds, bounds where the change is."""
    sound = 0
    for where, checkpoint in sorted(checkpoints, key=lambda each: each[1].size):
        if checkpoint.size > report.size:
            what = f"the log has been cut short: it ends at @{report.size}, and {where} signs {checkpoint.size} events"
            return [Problem(report.size + 1, what)]
        if report.roots[checkpoint.size] != checkpoint.root:
            span = f"@{min(sound + 1, checkpoint.size)} to @{checkpoint.size}"
            return [
                Problem(None, f"history has been rewritten: the events from {span} are not those that {where} signs")
            ]
        sound = checkpoint.size
    return []


def _line(row: Row) -> str:
    return f"@{row['position']} {row['problem']}" if row["position"] else row["problem"]
