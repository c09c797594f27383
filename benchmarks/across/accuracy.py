"""Scores "what depends on this?" over a family of repositories against Pyright, beside grep.

sh benchmarks/across/prepare.sh FOLDER && python benchmarks/across/accuracy.py FOLDER
"""

import argparse
import random
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import mean, median

from wakeline.kernels import facts
from wakeline.kernels.languages import is_test_path
from wakeline.surfaces.across import consumers
from wakeline.surfaces.answer import BYTES_PER_TOKEN, as_text
from wakeline.surfaces.queries.calls import callers
from wakeline.surfaces.session import Session

HERE = Path(__file__).resolve().parent
QUESTIONS = 100

Site = tuple[str, int]
Target = tuple[str, str]
"""Path and name. The line is left out, since the judge may lead to any overload."""
Call = tuple[Site, Target]


def repository(path: str) -> str:
    return path.partition("/")[0]


def judged(top: Path) -> set[Call]:
    """A target outside the family has no name. The judge's answer is kept, since the input never changes."""
    folder, kept = top / "family", top / "judged.tsv"
    if not kept.exists():
        kept.write_bytes(subprocess.check_output([sys.executable, HERE / "judge.py", folder, top / "tools"]))
    rows = (line.split("\t") for line in kept.read_text().replace(f"{folder}/", "").splitlines())
    return {((path, int(line)), (target, name)) for path, line, target, name in rows}


def found_by(session: Session) -> set[Call]:
    graph, name = session.graph, session.tree.root.name
    return {
        ((f"{use.root.name}/{use.path}", use.line), (f"{name}/{use.target.path}", use.target.symbol.name))
        for use in consumers(session, graph, [node for path in graph.paths for node in graph.nodes(path)]).uses
        if use.edge.kind == facts.CALLS and use.kind == "call" and not use.doubt
    }


def score_every_call(truth: set[Call], ours: set[Call], show: bool) -> None:
    # The judge may give several definitions for one call, and one of them is then enough.
    calls, met = ({(site, name) for site, (_, name) in each} for each in (truth, truth & ours))
    print(f"{len(calls)} calls between repositories, of which Wakeline finds {len(met) / len(calls):.1%}")
    print(f"{len(truth & ours)} of its {len(ours)} are confirmed: {len(truth & ours) / len(ours):.1%}")
    for title, listed in (("unconfirmed", ours - truth), ("missed", calls - met)) if show else ():
        print(*(f"  {title} {each}" for each in sorted(listed)), sep="\n")


def ask_wakeline(session: Session, path: str, line: int) -> tuple[int, set[Site]]:
    """The bytes of the whole answer, and its certain lines in other repositories."""
    answer = callers(session, f"{path}:{line}")
    rows = (row for row in answer.sections[0].rows if "root" in row)
    return len(as_text(answer, 0).encode()), {(f"{Path(row['root']).name}/{row['path']}", row["line"]) for row in rows}


def ask_grep(folder: Path, target: Target) -> tuple[int, set[Site]]:
    path, name = target
    command = ["grep", "-rnE", "--include=*.py", rf"\b{name}\(|@(\w+\.)*{name}$"]
    printed = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE).stdout
    places = (each.decode().split(":")[:2] for each in printed.splitlines())
    return len(printed), {(at, int(line)) for at, line in places if repository(at) != repository(path)}


def compare_with_grep(folder: Path, sessions: dict[str, Session], truth: set[Call]) -> None:
    """The symbols are drawn from the judge's answer, and only where it names one definition."""
    lines: dict[Target, int] = {}
    for path, name in {target for _, target in truth}:
        symbols = sessions[repository(path)].graph.symbols(path.partition("/")[2])
        if len(named := {each.qualified: each.line for each in symbols if each.name == name}) == 1:
            (lines[path, name],) = named.values()
    asked = random.Random(11).sample(sorted(lines), min(QUESTIONS, len(lines)))
    tools = {
        "wakeline": lambda at: ask_wakeline(sessions[repository(at[0])], at[0].partition("/")[2], lines[at]),
        "grep": lambda at: ask_grep(folder, at),
    }
    for tool, ask in tools.items():
        counts, tokens = Counter[str](), []
        for target in asked:
            (size, listed), wanted = ask(target), {site for site, each in truth if each == target}
            counts.update(listed=len(listed), wanted=len(wanted), hits=len(listed & wanted), exact=listed == wanted)
            tokens.append(size / BYTES_PER_TOKEN)
        print(
            f"{len(asked)} questions, {tool}: precision {counts['hits'] / counts['listed']:.1%},"
            f" recall {counts['hits'] / counts['wanted']:.1%} of {counts['wanted']}, {counts['exact']} exact;"
            f" tokens: mean {mean(tokens):.0f}, median {median(tokens):.0f}"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="list each disagreement")
    args = parser.parse_args()
    top, sessions = args.folder.resolve(), {}
    answered = judged(top)
    truth = {(site, target) for site, target in answered if repository(target[0]) not in ("", repository(site[0]))}
    with tempfile.TemporaryDirectory() as store:
        for project in sorted(each for each in (top / "family").iterdir() if each.is_dir()):
            subprocess.run(["git", "init", "--quiet", project], check=True)
            sessions[project.name] = Session(project, store)
            sessions[project.name].refresh()
        ours = {call for each in sessions.values() for call in found_by(each)}
        score_every_call(truth, ours, args.show)
        known = {(site, name) for site, (_, name) in answered}
        silent = [site for site, (_, name) in ours - truth if not {(site, name), (site, "")} & known]
        in_tests = sum(is_test_path(path) for path, _ in silent)
        print(f"the judge has no answer for {len(silent)} of the other {len(ours - truth)}; {in_tests} are in tests")
        compare_with_grep(top / "family", sessions, truth)


if __name__ == "__main__":
    main()
