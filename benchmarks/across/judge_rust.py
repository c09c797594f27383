"""Asks rustc which calls reach a library: with all of a copy of it deprecated, each use is a warning.

python judge_rust.py FAMILY_FOLDER
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

LIBRARY, CONSUMER = "regex-syntax", "regex-automata"
FEATURES = "std,syntax,perf-inline,unicode,meta,nfa,dfa,hybrid"


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        for name in (LIBRARY, CONSUMER):
            shutil.copytree(folder / name, Path(scratch, name), ignore=shutil.ignore_patterns(".git", "Cargo.lock"))
        root = Path(scratch, LIBRARY, "src/lib.rs")
        root.write_text(f"#![deprecated]\n{root.read_text()}")
        patch = f"patch.crates-io.{LIBRARY}.path='{scratch}/{LIBRARY}'"
        command = ["cargo", "rustc", "--lib", "--profile=check", "--config", patch, "--message-format=json"]
        command += ["--no-default-features", "--features", FEATURES]
        output = subprocess.run(command, cwd=Path(scratch, CONSUMER), stdout=subprocess.PIPE, check=True).stdout
    for report in map(json.loads, output.splitlines()):
        message = report.get("message") or {}
        used = re.match(r"use of deprecated (?:associated )?(?:function|method) `.*?(\w+)`", message.get("message", ""))
        if used and CONSUMER in report["package_id"]:
            span = message["spans"][0]
            text = span["text"][-1]
            if re.match(r"(::<.*>)?\(", text["text"][text["highlight_end"] - 1 :]):
                print(folder / CONSUMER / span["file_name"], span["line_end"], folder / LIBRARY, used[1], 0, sep="\t")


if __name__ == "__main__":
    main()
