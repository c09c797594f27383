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

LIBRARY, CONSUMER = "regex-syntax", "regex"


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(folder / LIBRARY / "src", Path(scratch, "src")) / "lib.rs"
        root.write_text(f"#![deprecated]\n{root.read_text()}")
        rustc = ["rustc", "--edition=2018", "--crate-type=lib", "--emit=metadata", "--out-dir", scratch]
        subprocess.run([*rustc, "--crate-name=regex_syntax", "--cap-lints=allow", root], check=True)
        rustc += ["--extern", f"regex_syntax={scratch}/libregex_syntax.rmeta", '--cfg=feature="std"']
        rustc += ["--error-format=json", folder / CONSUMER / "src/lib.rs"]
        output = subprocess.run(rustc, stderr=subprocess.PIPE, check=True).stderr
    for report in map(json.loads, output.splitlines()):
        if used := re.match(r"use of deprecated (?:associated )?(?:function|method) `.*?(\w+)`", report["message"]):
            span = report["spans"][0]
            text = span["text"][-1]
            if re.match(r"(::<.*>)?\(", text["text"][text["highlight_end"] - 1 :]):
                print(span["file_name"], span["line_end"], folder / LIBRARY, used[1], 0, sep="\t")


if __name__ == "__main__":
    main()
