"""Run the public test vectors of github.com/transparency-dev/merkle against the proof verifiers.

Usage: python benchmarks/proof_vectors.py TESTDATA

TESTDATA is the folder `testdata` of a clone of that repository. Its subtree vectors are for an extension of
RFC 6962 that Wakeline does not use.
"""

# pyright: reportMissingImports=false

import argparse
import json
import sys
from base64 import b64decode
from pathlib import Path

from wakeline.kernels.proofs.tree import NotVerified, verify_consistency, verify_inclusion


def is_rejected(kind: str, case: dict) -> bool:
    proof = [b64decode(each) for each in case["proof"] or []]
    hashes = {name: b64decode(case.get(name) or "") for name in ("leafHash", "root", "root1", "root2")}
    try:
        if kind == "inclusion":
            verify_inclusion(hashes["leafHash"], case["leafIdx"], case["treeSize"], proof, hashes["root"])
        else:
            verify_consistency(case["size1"], hashes["root1"], case["size2"], hashes["root2"], proof)
    except NotVerified:
        return True
    return False


def main(folder: Path) -> int:
    failed = False
    for kind in ("inclusion", "consistency"):
        cases = {path: json.loads(path.read_bytes()) for path in sorted((folder / kind).rglob("*.json"))}
        differing = [path for path, case in cases.items() if is_rejected(kind, case) != case["wantErr"]]
        false = sum(case["wantErr"] for case in cases.values())
        print(f"{kind}: {len(cases) - len(differing)} of {len(cases)} agree; {false} are false proofs", *differing)
        failed |= bool(differing) or not cases
    return failed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("testdata", type=Path)
    args = parser.parse_args()
    sys.exit(main(args.testdata))
