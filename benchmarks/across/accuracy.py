"""Scores "what depends on this?" over a family of repositories against a compiler, beside grep.

sh benchmarks/across/prepare.sh FOLDER && python benchmarks/across/accuracy.py FOLDER [FAMILY...]
"""

import argparse
import random
import subprocess
import sys
import tempfile
from pathlib import Path

from wakeline.kernels import facts
from wakeline.surfaces.across import consumers
from wakeline.surfaces.answer import BYTES_PER_TOKEN, as_text
from wakeline.surfaces.queries.calls import callers
from wakeline.surfaces.session import Session

HERE = Path(__file__).resolve().parent
FAMILIES = {
    "python": ([sys.executable, HERE / "judge_python.py"], "*.py"),
    "node": (["node", HERE / "judge_node.js"], "*.ts*"),
    "golang": (["go", "run", HERE / "judge_golang.go"], "*.go"),
    "rust": ([sys.executable, HERE / "judge_rust.py"], "*.rs"),
    "java": (["java", HERE / "JudgeJava.java"], "*.java"),
}
QUESTIONS = 40

Site = tuple[str, int]
Target = tuple[str, str, int]
"""Path, name and line. A judge that knows less gives only the repository for the path, or 0 for the line."""


def repository(path: str) -> str:
    return path.partition("/")[0]


def judged(top: Path, family: str) -> set[tuple[Site, Target]]:
    """The calls that leave their repository. The judge's answer is kept, since the input never changes."""
    folder, kept = top / family, top / f"{family}.tsv"
    if not kept.exists():
        done = subprocess.run([*FAMILIES[family][0], folder, top / "tools"], stdout=subprocess.PIPE, check=True)
        kept.write_bytes(done.stdout)
    rows = (line.split("\t") for line in kept.read_text().replace(f"{folder}/", "").splitlines())
    return {
        ((path, int(line)), (target, name, int(at)))
        for path, line, target, name, at in rows
        if (folder / repository(target)).is_dir() and repository(target) not in ("", repository(path))
    }


def is_same(ours: Target, theirs: Target) -> bool:
    return theirs[0] in (ours[0], repository(ours[0])) and ours[1] == theirs[1] and theirs[2] in (0, ours[2])


def found_by(session: Session, family: str) -> set[tuple[Site, Target]]:
    graph, name = session.graph, session.tree.root.name
    nodes = [node for path in graph.paths for node in graph.nodes(path)]
    # These three judges report calls of functions alone, and not conversions or constructions.
    if family in ("golang", "rust", "java"):
        nodes = [node for node in nodes if node.symbol.kind in ("function", "method")]
    return {
        ((f"{use.root.name}/{use.path}", use.line), (f"{name}/{use.target.path}", symbol.name, symbol.line))
        for use in consumers(session, graph, nodes).uses
        if use.edge.kind == facts.CALLS and use.kind == "call" and not use.doubt and (symbol := use.target.symbol)
    }


def ask(folder: Path, family: str, sessions: dict[str, Session], target: Target) -> tuple[int, int, set[Site]]:
    """The bytes of both answers, and grep's lines in other repositories."""
    path, name, line = target
    session = sessions[repository(path)]
    answer = as_text(callers(session, f"{path.partition('/')[2]}:{line}"), 0)
    command = ["grep", "-rnE", f"--include={FAMILIES[family][1]}", rf"\b{name}(<.*>)?\(|@(\w+\.)*{name}$", *sessions]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout
    places = (each.decode().split(":")[:2] for each in printed.splitlines())
    return len(answer.encode()), len(printed), {(at, int(n)) for at, n in places if repository(at) != repository(path)}


def score(top: Path, family: str, store: str, show: bool) -> None:
    folder, sessions = top / family, {}
    for project in sorted(each for each in folder.iterdir() if each.is_dir()):
        subprocess.run(["git", "init", "--quiet", project], check=True)
        sessions[project.name] = Session(project, store)
        sessions[project.name].refresh()
    ours = {call for session in sessions.values() for call in found_by(session, family)}
    truth = judged(top, family)
    by_site: dict[Site, list[Target]] = {}
    for site, target in truth:
        by_site.setdefault(site, []).append(target)
    right = {(site, each) for site, each in ours if any(is_same(each, theirs) for theirs in by_site.get(site, ()))}
    # A judge may give several definitions for one call, and one of them is then enough.
    calls, met = ({(site, target[1]) for site, target in each} for each in (truth, right))
    print(f"{family}: {len(sessions)} repositories, {len(calls)} calls between them")
    precision, recall = len(right) / len(ours), len(met) / len(calls)
    print(f"  wakeline: {len(right)} of {len(ours)} confirmed ({precision:.1%}), finds {recall:.1%}")
    for title, listed in (("unconfirmed", ours - right), ("missed", calls - met)) if show else ():
        print(*(f"  {title} {each}" for each in sorted(listed)), sep="\n")
    compare(folder, family, sessions, truth, ours)


def compare(
    folder: Path,
    family: str,
    sessions: dict[str, Session],
    truth: set[tuple[Site, Target]],
    ours: set[tuple[Site, Target]],
) -> None:
    """The symbols are drawn from the judge's answer, and only where it names one definition."""
    symbols: dict[Target, set[Site]] = {}
    for site, theirs in truth:
        session = sessions[repository(theirs[0])]
        named = (
            (f"{repository(theirs[0])}/{n.path}", n.symbol.name, n.symbol.line) for n in session.graph.named(theirs[1])
        )
        if len(same := [each for each in named if is_same(each, theirs)]) == 1:
            symbols.setdefault(same[0], set()).add(site)
    totals = {"wakeline": [0, 0, 0], "grep": [0, 0, 0]}
    asked = random.Random(11).sample(sorted(symbols), min(QUESTIONS, len(symbols)))
    for target in asked:
        our_bytes, grep_bytes, grepped = ask(folder, family, sessions, target)
        listed = {site for site, each in ours if each == target}
        for tool, size, sites in (("wakeline", our_bytes, listed), ("grep", grep_bytes, grepped)):
            totals[tool] = [
                a + b for a, b in zip(totals[tool], (size, len(sites), len(sites & symbols[target])), strict=True)
            ]
    wanted = sum(len(symbols[target]) for target in asked)
    for tool, (size, listed_count, hits) in totals.items():
        shares = f"precision {hits / listed_count:.1%}, recall {hits / wanted:.1%}"
        print(f"  {len(asked)} questions, {tool}: {shares}, {size // BYTES_PER_TOKEN // len(asked)} tokens each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("families", metavar="FAMILY", nargs="*", default=list(FAMILIES))
    parser.add_argument("--show", action="store_true", help="list each disagreement")
    args = parser.parse_args()
    for family in args.families:
        with tempfile.TemporaryDirectory() as store:
            score(args.folder.resolve(), family, store, args.show)


if __name__ == "__main__":
    main()
