"""Checks that every function of some code bases has a well-formed graph, and compares their complexity.

    python benchmarks/flow.py FOLDER... [--peers BIN] [--compile N] [--show N]

BIN is a folder with the programs `lizard` and `radon`. `--compile` also gives that many files of each code base,
drawn with a fixed seed, to clang or javac. `--show` lists that many differences of each comparison.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from wakeline.kernels import facts
from wakeline.kernels.flow.builder import has_flow
from wakeline.kernels.flow.dependence import control_dependences, data_dependences
from wakeline.kernels.flow.findings import unreachable
from wakeline.kernels.flow.functions import Function, SourceFile
from wakeline.kernels.flow.graph import NoGraph, complexity
from wakeline.kernels.languages import language_of
from wakeline.kernels.links import Symbol
from wakeline.surfaces.flow.compiling import Compiler
from wakeline.surfaces.flow.studied import source_file
from wakeline.surfaces.session import Session

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.flow import flaws

EMPTY_TYPES = (b"interface{}", b"| {}")

Numbers = dict[tuple[str, int], int]
"""Complexity, by path and line."""


def lizard(program: Path, root: Path, paths: list[str]) -> Numbers:
    done = subprocess.run([program, "--csv", *paths], cwd=root, capture_output=True, text=True)
    return {(row[6], int(row[9])): int(row[1]) for row in csv.reader(done.stdout.splitlines())}


def radon(program: Path, root: Path, paths: list[str]) -> Numbers:
    if not (paths := [path for path in paths if path.endswith(".py")]):
        return {}
    command = [program, "cc", "--json", "--no-assert", "--show-closures", *paths]
    files = json.loads(subprocess.run(command, cwd=root, capture_output=True, check=True).stdout)
    blocks = ((path, block) for path, found in files.items() if isinstance(found, list) for block in found)
    return {(path, block["lineno"]): block["complexity"] for path, block in blocks if block["type"] != "class"}


def compare(title: str, ours: Numbers, theirs: Numbers, show: int) -> None:
    if both := sorted(ours.keys() & theirs.keys()):
        gaps = Counter(max(-2, min(2, theirs[key] - ours[key])) for key in both)
        near = gaps[-1] + gaps[0] + gaps[1]
        shares = f"{gaps[0] / len(both):.1%} equal, {near / len(both):.1%} within 1"
        print(f"  {title}: {len(both)} compared, {shares}, {gaps[1] + gaps[2]} higher, {gaps[-1] + gaps[-2]} lower")
        different = [key for key in both if ours[key] != theirs[key]]
        for path, line in sorted(random.Random(0).sample(different, min(show, len(different)))):
            print(f"    {path}:{line} syntax {ours[path, line]}, {title} {theirs[path, line]}")


def has_body(symbol: Symbol, file: SourceFile) -> bool:
    """Judged from the index and the text, apart from the code that finds functions for their graphs."""
    if symbol.kind not in facts.FUNCTION_KINDS - {"macro"} or symbol.flags & facts.DECLARATION:
        return False
    text = file.source[symbol.start_byte : symbol.end_byte]
    return file.language.name == "python" or (text.endswith(b"}") and not text.endswith(EMPTY_TYPES))


def measure(session: Session, args: argparse.Namespace) -> None:
    paths = [path for path in session.graph.paths if has_flow(language_of(path))]
    sample = random.Random(0).sample(paths, min(args.compile, len(paths)))
    functions: dict[tuple[str, int], Function] = {}
    written, compiled = {}, {}
    counts, reasons, seconds = Counter(), Counter(), 0.0
    for path in paths:
        started = time.process_time()
        file = source_file(session, path)
        graphs = [file.graph(function) for function in file.functions]
        seconds += time.process_time() - started
        for symbol in session.graph.symbols(path):
            if has_body(symbol, file) and not file.function_of(symbol):
                counts["missed"] += 1
                print(f"    {path}:{symbol.line} has no graph")
        compiler = Compiler(session, path, file)
        for function, graph in zip(file.functions, graphs, strict=True):
            key, made = (path, function.line), [graph]
            counts["functions"] += 1
            counts["dependences"] += len(data_dependences(graph)) + len(control_dependences(graph))
            for stretch in [] if function.node.has_error else unreachable(graph):
                counts["unreachable"] += 1
                print(f"    {path}:{stretch.line} never runs: {stretch.text}")
            if key not in functions:
                functions[key], written[key] = function, complexity(graph)
            if path in sample and compiler.applies and functions[key] is function:
                try:
                    made.append(compiler.graph(function))
                    compiled[key] = complexity(made[-1])
                except NoGraph as reason:
                    reasons[str(reason)[:120]] += 1
            for flaw in (flaw for each in made for flaw in flaws(each)[:1]):
                counts["flawed"] += 1
                print(f"    {path}:{function.line} {flaw}")
    print(f"  {counts['functions']} functions in {seconds:.1f} CPU s")
    print(f"  {counts['flawed']} flawed, {counts['missed']} missed")
    print(f"  {counts['dependences']} dependences, {counts['unreachable']} stretches of unreachable code")
    compare("compiler", written, compiled, args.show)
    for reason, number in reasons.most_common():
        print(f"    {number} not compiled: {reason}")
    for peer in (lizard, radon) if args.peers else ():
        compare(peer.__name__, written, peer(args.peers / peer.__name__, session.tree.root, paths), args.show)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", nargs="+")
    parser.add_argument("--peers", type=lambda text: Path(text).resolve())
    parser.add_argument("--compile", type=int, default=0)
    parser.add_argument("--store", help="one that has them indexed already")
    parser.add_argument("--show", type=int, default=0)
    args = parser.parse_args()
    for folder in args.folders:
        print(folder)
        with tempfile.TemporaryDirectory() as scratch, Session(folder, args.store or scratch) as session:
            session.refresh()
            measure(session, args)


if __name__ == "__main__":
    main()
