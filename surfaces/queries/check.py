"""Judging a working tree, a commit in the making or a patch by the rules."""

import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from msgspec.structs import asdict

from ...errors import NotFound, WakelineError
from ...kernels.gate.change import FileChange
from ...kernels.gate.globs import matches
from ...kernels.gate.rules import FAILS, RULES_FILES, Rule, Violation
from ...projections.graph.violations import Judge
from ...workspace import diff, git
from ...workspace.tree import WorkingTree
from ..answer import Answer, Row, Section
from ..gate import rulebook
from ..gate.tools import content_of, patch_intents
from ..gate.versions import Versions
from ..session import Session


def check(session: Session, base: str | None = None, staged: bool = False, patch: bytes | None = None) -> Answer:
    """By default, every violation in the working tree. With any argument, only those that the change adds."""
    tree, commit = session.tree, _start(session.tree, base, staged)
    book = rulebook.committed(tree, "") if staged else rulebook.load(tree)
    # A branch cannot pass by taking away the rule that it breaks.
    book += rulebook.committed(tree, commit) if base and commit else []
    book = [rule for rule in dict.fromkeys(book) if rule.binds(session.actor)]
    changes: list[FileChange] = []
    if book and patch is not None:
        changes = changes_of_patch(session, patch) if patch.strip() else []
    elif book and tree.git_folder:
        changes = changes_of_diff(tree, commit, staged)
    versions = Versions(session.log, parses_here=False)
    found = rulebook.new_violations(book, changes, tree, session.log, versions, lambda: session.graph)
    if patch is None and base is None and not staged:
        judge = Judge(session.graph, lambda path: (tree.root / path).exists(), session.source)
        found += judge.violations(book, session.graph.paths)
    found = sorted(set(found), key=lambda each: (each.path, each.line, each.rule, each.message))
    failures = sum(each.severity == FAILS for each in found)
    section = Section("results", list(map(asdict, found)), _line)
    summary = f"{failures} failures and {len(found) - failures} warnings, by {len(book)} rules"
    footer = [summary if book else f"there are no rules; they go in {RULES_FILES[0]}"]
    return Answer(sections=[section], footer=footer, notes=_idle(session, book), exit_code=int(failures > 0))


def as_sarif(rows: Sequence[Row]) -> Row:
    described = {row["rule"]: row["description"] or row["rule"] for row in rows}
    driver = {
        "name": "wakeline",
        "rules": [{"id": rule, "shortDescription": {"text": text}} for rule, text in described.items()],
    }
    results = [
        {
            "ruleId": row["rule"],
            "level": "error" if row["severity"] == FAILS else "warning",
            "message": {"text": f"{row['path']} {row['message']}"},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {"uri": quote(row["path"])},
                        "region": {"startLine": row["line"]},
                    }
                }
            ],
        }
        for row in rows
    ]
    return {"version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _line(row: Row) -> str:
    return f"{Violation(**row)}{'' if row['severity'] == FAILS else ' (warning)'}"


def _idle(session: Session, book: list[Rule]) -> list[str]:
    """A mistyped pattern would otherwise look like a rule that holds."""
    files = session.tree.files() if book else []
    return [
        f"{pattern} in the rule {rule.name} matches no file"
        for rule in book
        for pattern in (*rule.applies_to, *rule.frozen_paths, *rule.layers)
        if not any(matches([pattern.removeprefix("!")], path) for path in files)
    ]


def _start(tree: WorkingTree, base: str | None, staged: bool) -> str | None:
    """The commit that the change starts from. What has happened on `base` since is not this branch's doing."""
    if not tree.git_folder and (base or staged):
        raise WakelineError(f"{tree.root} is not a git repository")
    if not base:
        return tree.commit()
    commit = git.ask(tree.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{base}^{{commit}}")
    if not commit:
        raise NotFound(f"no commit {base} in this repository")
    return git.ask(tree.root, "merge-base", commit, "HEAD") or commit


def changes_of_diff(tree: WorkingTree, commit: str | None, staged: bool) -> list[FileChange]:
    paths = diff.paths_since(tree.root, commit, staged) if commit and staged else []
    # Against the working tree, git would list every file that was only touched or copied, and each would be read.
    paths += diff.paths_between(tree.root, commit, "HEAD") if commit and not staged else []
    paths += [] if staged and commit else diff.dirty_paths(tree.root)
    changes = [
        FileChange(
            path,
            tree.committed(path, commit) if commit else None,
            tree.committed(path, "") if staged else content_of(tree.root / path),
        )
        for path in sorted(set(paths))
    ]
    return [change for change in changes if change.before != change.after]


def changes_of_patch(session: Session, patch: bytes) -> list[FileChange]:
    root = session.tree.root
    if patch.lstrip().startswith(b"*** Begin Patch"):
        from ..gate.places import Places

        placed = Places(session.log, session.actor).changes(
            patch_intents(str(root), patch.decode(errors="replace")), True
        )
        return [change for place, changes in placed if place.tree.root == root for change in changes]
    if not re.search(rb"(?m)^(diff --git|\+\+\+) ", patch):
        raise WakelineError("the patch is neither a unified diff nor a Codex patch")
    with tempfile.TemporaryDirectory() as folder:
        file, copy = Path(folder, "patch"), Path(folder, "tree")
        file.write_bytes(patch)
        git.start(Path(folder), "init", "--quiet", "--template=", "tree")()
        # Reversed, the listing names the old side of each rename.
        listings = (git.start(copy, "apply", "--numstat", "-z", *way, str(file))() for way in ([], ["-R"]))
        paths = sorted({row.split("\t", 2)[2] for listing in listings for row in git.split(listing)})
        before = {path: content_of(root / _inside(session, path)) for path in paths}
        for path, content in before.items():
            if content is not None:
                (copy / path).parent.mkdir(parents=True, exist_ok=True)
                (copy / path).write_bytes(content)
        git.start(copy, "apply", "--ignore-whitespace", str(file))()
        return [
            FileChange(_inside(session, path), content, content_of(copy / path)) for path, content in before.items()
        ]


def _inside(session: Session, path: str) -> str:
    if path.startswith(("/", ".git/")) or ".." in path.split("/"):
        raise WakelineError(f"the patch names {path}, which is not a path in the repository")
    return session.tree.relative((session.tree.root / path).resolve())
