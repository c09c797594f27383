"""How many breaking mutations of a project `verify` catches, and how often it objects to harmless ones.

It needs `pyright-langserver`, `go`, or `node` with `typescript` on NODE_PATH. Judging can be stopped and resumed.

    python benchmarks/mutations/run.py judge python PROJECT WORK
    python benchmarks/mutations/run.py score python PROJECT WORK
"""

import argparse
import json
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from judges import judge_of
from kinds import SUFFIXES, Mutant, mutants


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("judge", "score"))
    parser.add_argument("language", choices=SUFFIXES)
    parser.add_argument("project", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--each", type=int, default=5, help="mutants of each kind")
    parser.add_argument("--kinds", default="", help="only those whose name matches this")
    args = parser.parse_args()
    root = args.work.resolve() / ("judged" if args.step == "judge" else "verified")
    verdicts = args.work / f"verdicts-{args.seed}.jsonl"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(args.project, root, ignore=shutil.ignore_patterns(".*", "_test", "_tools", "_example", "testdata"))
    known = [json.loads(line) for line in verdicts.read_text().splitlines()] if verdicts.exists() else []
    if args.step == "judge":
        with verdicts.open("a") as file:
            for each in judged(args.language, root, args.seed, args.each, len(known)):
                print(json.dumps(each), file=file, flush=True)
        return
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    for command in (["init", "-q"], ["add", "-A"], [*identity, "commit", "-qm", "Base"]):
        subprocess.run(["git", *command], cwd=root, check=True)
    score(root, [each for each in known if re.search(args.kinds, each[0]["kind"])])


@contextmanager
def applied(root: Path, mutant: Mutant) -> Iterator[None]:
    def write(files: dict[str, str | None]) -> None:
        for path, content in files.items():
            (root / path).unlink() if content is None else (root / path).write_bytes(content.encode())

    saved = {path: (root / path).read_bytes().decode() if (root / path).exists() else None for path in mutant.files}
    write(mutant.files)
    try:
        yield
    finally:
        write(saved)


def judged(language: str, root: Path, seed: int, each: int, done: int) -> Iterator[tuple[dict, list]]:
    """Each mutant, with the errors that it adds."""
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob(f"*{SUFFIXES[language]}")}
    judge, restored = judge_of(language, root), []

    def line_of(path: str, line: int) -> tuple[str, ...]:
        return tuple(each.strip() for each in (root / path).read_text().split("\n")[line - 1 : line])

    # The project's own errors, such as imports of packages that are not installed, are known by their line's text.
    errors = judge.errors(files, sorted(files))
    lines, messages = {line_of(path, line) for path, line, _ in errors}, {(path, text) for path, _, text in errors}
    for mutant in islice(mutants(language, files, seed, each), done, None):
        with applied(root, mutant):
            near = {path for path, data in files.items() if any(w.encode() in data for w in mutant.words or [""])}
            checked = sorted(path for path in near | mutant.files.keys() if (root / path).exists())
            errors = judge.errors([*mutant.files, *restored], checked)
            added = [e for e in errors if line_of(*e[:2]) not in lines and (e[0], e[2]) not in messages]
        restored = list(mutant.files)
        yield asdict(mutant), added
    judge.process.kill()


def score(root: Path, verdicts: list[tuple[dict, list]]) -> None:
    from wakeline.surfaces.contracts.verify import findings
    from wakeline.surfaces.session import Session

    counts = Counter[str]()
    with Session(root, str(root.parent / "store")) as session:
        session.refresh()
        for fields, errors in verdicts:
            mutant = Mutant(**fields)
            with applied(root, mutant):
                found = [(each.path, each.line, each.message) for each in session.ask(findings).breaks]
            first, last = mutant.lines
            errors, found = (
                [each for each in side if each[0] != mutant.path or not first <= each[1] <= last]
                for side in (errors, found)
            )
            is_placed = any(path == at and abs(line - near) <= 3 for path, line, _ in errors for at, near, _ in found)
            counts.update(
                breaking=bool(errors),
                caught=bool(errors and found),
                placed=is_placed,
                harmless=not errors,
                alarms=bool(found and not errors),
            )
            if bool(errors) != bool(found):
                path, line, message = (errors or found)[0]
                verdict = "missed" if errors else "alarm"
                print(f"{verdict}: {mutant.kind} at {mutant.path}:{first}; {path}:{line} {message[:200]!r}")
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
