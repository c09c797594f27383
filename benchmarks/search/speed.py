"""Time the search view on one repository, and measure what quantising costs. Run it on a quiet machine.

For 100,000 symbols or more, give it a folder that holds two copies of Django.
"""

# The type checker cannot follow an editable install of the root.
# pyright: reportMissingImports=false

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean, median, quantiles

import numpy as np
from quality import questions

from wakeline.kernels.search.approximate import Approximate, build_approximate
from wakeline.kernels.search.bags import summed
from wakeline.kernels.search.models import static_model, unit
from wakeline.kernels.search.vectors import Vectors, write_vectors
from wakeline.projections.search.shard import Shard
from wakeline.projections.search.view import SearchView
from wakeline.surfaces.queries.search import corpus_of, search
from wakeline.surfaces.session import Session

FLEET_VECTORS = 1_000_000
FLEET_NOISE = 0.03
"""Makes each copy of the repository's vectors as unlike it as a reworded symbol is: a cosine of about 0.9."""


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Milliseconds on the clock, and of this process's processor time."""
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return 1000 * (time.perf_counter() - wall), 1000 * (time.process_time() - processor)


def report(name: str, runs: list[tuple[float, float]]) -> None:
    wall, processor = zip(*runs, strict=True)
    tail = f", 95th percentile {quantiles(wall, n=20)[-1]:.1f} ms" if len(runs) >= 20 else ""
    print(f"{name}: median {median(wall):.1f} ms{tail}; processor {median(processor):.1f} ms", flush=True)


def exact_vectors(shard: Shard) -> np.ndarray:
    return unit(summed(shard.bags, static_model().word_vectors(shard.lexicon.words.all())))


def recall(exact_scores: np.ndarray, found: np.ndarray) -> float:
    """Equal vectors are common in code, so any that ties with the tenth best counts."""
    return float(np.mean(exact_scores[found[:10]] >= np.partition(exact_scores, -10)[-10] - 1e-6))


def fleet(exact: np.ndarray, queries: np.ndarray, folder: Path) -> None:
    chance, sets, scores = np.random.default_rng(0), [], []
    for number in range(FLEET_VECTORS // len(exact) + 1):
        copy = unit(exact + FLEET_NOISE * chance.standard_normal(exact.shape, np.float32))
        (folder / str(number)).mkdir()
        write_vectors(folder / str(number), copy)
        sets.append(Vectors(folder / str(number)))
        scores.append(queries[:20] @ copy.T)
    report("fleet index, built", [timed(lambda: (folder / "index").write_bytes(build_approximate(sets)))])
    index = Approximate(folder / "index")
    report(f"fleet index of {len(sets) * len(exact)}", [timed(partial(index.nearest, each, 1000)) for each in queries])
    pairs = ((row, index.nearest(query, 1000)) for row, query in zip(np.hstack(scores), queries, strict=False))
    print(
        f"of the exact top 10, in its candidates: {mean(recall(row, f[np.argsort(-row[f])]) for row, f in pairs):.3f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository")
    parser.add_argument("--store", required=True, help="a scratch store")
    parser.add_argument(
        "--fleet", action="store_true", help="also try the approximate index, on a million noisy copies"
    )
    args = parser.parse_args()
    texts = [row["query"] for rows in questions("tuning").values() for row in rows]
    with Session(args.repository, args.store) as session:
        graph = session.refresh()
        SearchView(session.store, session.log, session.checkout).discard()
        built = timed(
            lambda: SearchView(session.store, session.log, session.checkout).current(graph, "", session.progress)
        )
        print(f"build: {built[0]:.0f} ms")
        parts = corpus_of(session).parts
        report(f"warm, {sum(part.size for part in parts)} symbols", [timed(partial(search, session, t)) for t in texts])
    command = [sys.executable, "-m", "wakeline", "-C", args.repository, "--store", args.store, "search"]
    fresh = partial(subprocess.run, check=True, capture_output=True)
    print(f"fresh process: median {median(timed(partial(fresh, [*command, text]))[0] for text in texts[:7]):.0f} ms")
    shard, queries = parts[0].shard, static_model().embed(texts)
    exact, everything = exact_vectors(shard), np.ones(len(shard.vectors), bool)
    print(f"recall@10: {mean(recall(exact @ q, shard.vectors.nearest(q, 10, everything)) for q in queries):.3f}")
    if args.fleet:
        with tempfile.TemporaryDirectory() as folder:
            fleet(exact, queries, Path(folder))


if __name__ == "__main__":
    main()
