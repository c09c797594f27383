"""A fleet's rate beside that of one repository, its memory, the store's growth, and the log's own limit.

    python benchmarks/fleet.py FOLDER ONE_REPOSITORY

If FOLDER has no fleet.yaml, it is given 100 real packages, each as a git repository: those installed beside this
Python that have 1,000 to 30,000 lines, and then the largest that npm bundles. Nothing is downloaded.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from importlib.metadata import distributions
from pathlib import Path

import msgspec
import psutil

from wakeline.events.blobs import pack
from wakeline.events.indexing import CheckoutIndexed
from wakeline.events.log import Log
from wakeline.events.sources import get_source, stored_hash
from wakeline.projections.checkouts import Checkouts
from wakeline.projections.graph.view import GraphView
from wakeline.workspace.store import Store

PACKAGES = 100
LINES = range(1_000, 30_001)
SAMPLE_SECONDS = 0.25


def line_count(files: dict[str, Path]) -> int:
    return sum(path.read_bytes().count(b"\n") for path in files.values())


def installed_packages() -> dict[str, dict[str, Path]]:
    python = {
        each.name: {str(file): Path(file.locate()) for file in each.files or () if file.match("*.py")}
        for each in distributions()
    }
    python = {name: {n: p for n, p in files.items() if ".." not in n} for name, files in sorted(python.items())}
    chosen = {name: files for name, files in python.items() if line_count(files) in LINES}
    bundled = Path(shutil.which("npm") or sys.exit("npm is needed")).resolve().parents[1] / "node_modules"
    node = {
        f"npm-{root.name}": {str(path.relative_to(root)): path for path in root.rglob("*.js") if path.is_file()}
        for root in sorted(
            file.parent for pattern in ("*/", "@*/*/") for file in bundled.glob(f"{pattern}package.json")
        )
    }
    chosen |= sorted(node.items(), key=lambda item: -line_count(item[1]))
    return dict(list(chosen.items())[:PACKAGES])


def make_fleet(folder: Path) -> None:
    packages = installed_packages()
    for name, files in packages.items():
        for relative, source in files.items():
            (target := folder / "packages" / name / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
        for words in (["init"], ["add", "--all"], ["commit", "--message", name]):
            identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid"]
            subprocess.run(["git", *identity, *words], cwd=folder / "packages" / name, check=True, capture_output=True)
    (folder / "fleet.yaml").write_text("repos:\n" + "".join(f"  - packages/{name}\n" for name in packages))


def private_megabytes(process: psutil.Process) -> float:
    """Without mapped files, such as the log, which the kernel may drop at any time."""
    total = 0
    with suppress(psutil.Error):
        for each in [process, *process.children(recursive=True)]:
            with suppress(psutil.Error):
                total += (memory := each.memory_info()).rss - memory.shared
    return total / 1e6


def measure(store: Path, *words: object) -> tuple[float, float, list[float], dict]:
    """Wall seconds, CPU seconds, samples of memory, and the answer."""
    before, started, samples = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic(), []
    command = [sys.executable, "-P", "-m", "wakeline", *map(str, words), "--store", store, "--json", "--limit", "0"]
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, stdout=output)
        while True:
            samples.append(private_megabytes(process))
            with suppress(psutil.TimeoutExpired):
                if process.wait(SAMPLE_SECONDS):
                    sys.exit(f"{words} failed")
                break
        wall, after = time.monotonic() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
        output.seek(0)
        return wall, sum(after[:2]) - sum(before[:2]), samples, json.load(output)


def indexed_files(root: Path) -> tuple[Log, list[dict]]:
    store = Store(root)
    log = Log.open(store.log_folder)
    return log, [GraphView(store, log, checkout).logged_files()[1] for checkout in Checkouts.fold(log).all]


def indexed_lines(root: Path) -> int:
    log, checkouts = indexed_files(root)
    sources = (get_source(log.blobs, file.source) for files in checkouts for file in files.values() if file.facts)
    return sum(source.count(b"\n") for source in sources if source)


def megabytes(folder: Path) -> float:
    return sum(path.stat().st_blocks * 512 for path in folder.rglob("*")) / 1e6


def rewrite_seconds(root: Path, scratch: Path) -> tuple[float, float]:
    """Wall and CPU time for the log alone to take a store's blobs, with one batch and four events a repository."""
    log, checkouts = indexed_files(root)
    copy, wall, cpu = Log.open(scratch), 0.0, 0.0
    for files in checkouts:
        parsed = [file for file in files.values() if file.facts]
        hashes = [hash for file in parsed for hash in (stored_hash(log.blobs, file.source), file.facts)]
        blobs = [pack(log.blobs.get(hash)) for hash in hashes] + [pack(msgspec.msgpack.encode(files))]
        started, cpu_before = time.monotonic(), time.process_time()
        copy.blobs.put(blobs, {file.source + file.recipe.encode(): file.facts for file in parsed})
        for _ in range(4):
            copy.append([("checkout", CheckoutIndexed("checkout", None, blobs[-1].hash, len(parsed)))], actor="indexer")
        wall += time.monotonic() - started
        cpu += time.process_time() - cpu_before
    return wall, cpu


def rate(label: str, store: Path, *words: object) -> tuple[int, float, float, list[float]]:
    wall, cpu, samples, _ = measure(store, *words)
    lines = indexed_lines(store)
    print(
        f"{label}: {lines} lines in {wall:.1f} s and {cpu:.1f} CPU s; {lines / cpu:.0f} lines a CPU second, "
        f"{lines / wall / len(os.sched_getaffinity(0)):.0f} a second and core; peak {max(samples):.0f} MB; "
        f"log {megabytes(store / 'log'):.1f} MB, views {megabytes(store / 'views'):.1f} MB",
        flush=True,
    )
    return lines, wall, cpu, samples


def print_fifths(samples: list[float]) -> None:
    fifths = [samples[len(samples) * n // 5 : len(samples) * (n + 1) // 5] for n in range(5)]
    print("peak memory in each fifth of the run:", ", ".join(f"{max(each):.0f} MB" for each in fifths), flush=True)


def main(folder: Path, one: Path) -> None:
    if not (fleet := folder / "fleet.yaml").exists():
        make_fleet(folder)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        scratch = Path(temporary)
        one_lines, one_wall, one_cpu, _ = rate("one", scratch / "one", "index", one)
        lines, wall, cpu, samples = rate("fleet", store := scratch / "fleet", "fleet", "index", fleet)
        share = lines / one_lines
        print(f"the fleet's rate is {share * one_cpu / cpu:.0%} of one's by CPU, {share * one_wall / wall:.0%} by wall")
        print_fifths(samples)
        measure(store, "fleet", "index", fleet)
        log = Log.open(store / "log")
        head = log.head
        again_wall, again_cpu, _, answer = measure(store, "fleet", "index", fleet)
        grown = sum(len(msgspec.msgpack.encode(each)) for each in log.read(head))
        print(
            f"unchanged: {answer['indexed']} repositories in {again_wall:.1f} s and {again_cpu:.1f} CPU s; "
            f"{log.head - head} events of {grown} bytes in all"
        )
        for clock, writing in zip(("wall", "CPU"), rewrite_seconds(store, scratch / "copy"), strict=True):
            print(f"the log alone takes the fleet in {writing:.2f} s of {clock}: {cpu / writing:.0f} cores' output")
        # Memory that grew with the count would climb in this order too; memory that follows the package would not.
        (backwards := folder / "backwards.yaml").write_text(
            "repos:\n" + "".join(reversed(fleet.read_text().splitlines(keepends=True)[1:]))
        )
        print_fifths(rate("backwards", scratch / "backwards", "fleet", "index", backwards)[3])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("one_repository", type=Path)
    args = parser.parse_args()
    main(args.folder.resolve(), args.one_repository.resolve())
