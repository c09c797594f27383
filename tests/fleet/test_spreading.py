"""The task that other nodes take: it needs nothing but its arguments, and Ray's failures cost only time."""

import threading
from contextlib import closing

from wakeline.actors.indexer.extracting import Job, extract_file
from wakeline.actors.indexer.spreading import Carried, Spreader, parse_batch
from wakeline.events.log import Log
from wakeline.kernels.languages import all_languages

SOURCE = b'PASSWORD = "correct-horse-battery-9"\n\n\ndef total():\n    pass\n'


def test_a_task_gives_what_the_indexer_would_and_leaves_out_another_version(tmp_path):
    (tmp_path / "a.py").write_bytes(SOURCE)
    recipe = all_languages()["python"].recipe
    with closing(Spreader(Log.open(tmp_path / "log").blobs, 1, threading.Event())):
        results = parse_batch([Carried(SOURCE, "python", "python/older"), Carried(SOURCE, "python", recipe)])
    assert results == {1: extract_file(Job("a.py", str(tmp_path), "python", 1000))}


def test_a_file_that_crashes_the_parser_costs_no_other(yard):
    nested = "".join(f"{' ' * depth}if x:\n" for depth in range(600)) + " " * 600 + "'text'\n"
    shop = yard.project("shop", {"a.py": "def first():\n    pass\n", "m.py": nested, "z.py": "def last():\n    pass\n"})
    yard.list("shop")
    assert yard.index()["shop"]["parsed"] == 3
    report = shop.json("index")
    assert (report["parsed"], report["symbols"], [row["path"] for row in report["skipped"]]) == (0, 2, ["m.py"])
