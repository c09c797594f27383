"""How many breaking mutations of a project `verify` catches, and how often it objects to harmless ones.

It needs `pyright-langserver`, `go`, or `node` with `typescript` on NODE_PATH. Judging can be stopped and resumed.
Take TypeScript 5.6: from 5.8 a class with a computed method, such as RxJS's Observable, is taken to have any member.

    python benchmarks/mutations/run.py judge python PROJECT WORK
    python benchmarks/mutations/run.py score python PROJECT WORK
"""

import argparse
import json
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path

from judges import judge_of
from kinds import SUFFIXES, Mutant, mutants

from wakeline.actors.indexer.extracting import extract_source
from wakeline.events.blobs import pack
from wakeline.events.indexing import IndexedFile
from wakeline.kernels.languages import language_of
from wakeline.projections.contracts.breaks import breaks
from wakeline.projections.contracts.change import Change
from wakeline.projections.graph.graph import Graph
from wakeline.projections.graph.segment import Segment, build
from wakeline.projections.graph.update import Updater
from wakeline.surfaces.contracts.subject import code_of
from wakeline.surfaces.session import Session

OWN_OVERLOADS = re.compile(r"Overload(ed implementation| \d)|Function implementation|its implementation signature")
"""That a function disagrees with its own overloads is no consumer's error."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=("judge", "score"))
    parser.add_argument("language", choices=SUFFIXES)
    parser.add_argument("project", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=100, help="mutants, taken from each kind in turn")
    parser.add_argument("--kinds", default="", help="only those whose name matches this")
    args = parser.parse_args()
    root = args.work.resolve() / ("judged" if args.step == "judge" else "verified")
    verdicts = args.work / f"verdicts-{args.seed}.jsonl"
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(args.project, root, ignore=shutil.ignore_patterns(".*", "_test", "_tools", "_example", "testdata"))
    known = [json.loads(line) for line in verdicts.read_text().splitlines()] if verdicts.exists() else []
    if args.step == "judge":
        with verdicts.open("a") as file:
            for each in judged(args.language, root, args.seed, args.count, len(known)):
                print(json.dumps(each), file=file, flush=True)
        return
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


def judged(language: str, root: Path, seed: int, count: int, done: int) -> Iterator[tuple[dict, list]]:
    """Each mutant, with the errors that it adds."""
    files = {str(path.relative_to(root)): path.read_bytes() for path in root.rglob(f"*{SUFFIXES[language]}")}
    judge, restored = judge_of(language, root), []

    def line_of(path: str, line: int) -> tuple[str, ...]:
        return tuple(each.strip() for each in (root / path).read_text().split("\n")[line - 1 : line])

    # The project's own errors, such as imports of packages that are not installed, are known by their line's text.
    errors = judge.errors(files, sorted(files))
    lines, messages = {line_of(path, line) for path, line, _ in errors}, {(path, text) for path, _, text in errors}
    for mutant in islice(mutants(language, files, seed), done, count):
        with applied(root, mutant):
            near = {path for path, data in files.items() if any(w.encode() in data for w in mutant.words or [""])}
            checked = sorted(path for path in near | mutant.files.keys() if (root / path).exists())
            errors = judge.errors([*mutant.files, *restored], checked)
            added = [e for e in errors if line_of(*e[:2]) not in lines and (e[0], e[2]) not in messages]
        restored = list(mutant.files)
        yield asdict(mutant), added
    judge.process.kill()


def mutated(session: Session, updater: Updater, mutant: Mutant) -> Graph:
    """The graph that indexing would give. Starting the indexer's worker would cost ten times the rest."""
    files = {path: file for path, file in session.graph.files.items() if path not in mutant.files}
    for path, content in mutant.files.items():
        if content is not None:
            language = language_of(path)
            source, facts = pack(content.encode()), pack(extract_source((content.encode(), language.name)))
            session.log.blobs.put([source, facts])
            files[path] = IndexedFile(source.hash, facts.hash, language.recipe)
    records, is_whole = updater.records(session.graph, files, session.progress)
    return Graph([*([] if is_whole else session.graph.segments), Segment(Path("mutant"), build(records))])


def edited_lines(root: Path, mutant: Mutant) -> set[tuple[str, int]]:
    """An error in the declaration, or on another line that the mutation wrote, is the author's and no consumer's."""
    first, last = mutant.lines
    found = {(mutant.path, line) for line in range(first, last + 1)}
    for path, content in mutant.files.items():
        if content is not None and (root / path).exists():
            known = set((root / path).read_text().split("\n"))
            found |= {(path, line) for line, text in enumerate(content.split("\n"), 1) if text not in known}
    return found


def score(root: Path, verdicts: list[tuple[dict, list]]) -> None:
    counts = Counter[str]()
    with Session(root, str(root.parent / "store")) as session:
        old = code_of(session, session.refresh())
        updater = Updater(session.log, session.store.log_folder)
        for fields, errors in verdicts:
            mutant = Mutant(**fields)
            change = Change(session.log, old, code_of(session, mutated(session, updater, mutant)))
            found = [(each.path, each.line, each.message) for each in breaks(change) if not each.doubt]
            (first, _), edited = mutant.lines, edited_lines(root, mutant)
            errors, found = ([each for each in side if tuple(each[:2]) not in edited] for side in (errors, found))
            errors = [each for each in errors if not OWN_OVERLOADS.search(each[2])]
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
