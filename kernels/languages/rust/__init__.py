"""Rust, and Cargo's manifests."""

import posixpath

from .. import MANIFEST, Language

MODULE_OFFER = "mod "
_OWN_THEIR_FOLDER = ("mod.rs", "lib.rs", "main.rs")


def module_files(path: str, spelling: str) -> list[str]:
    """Where a `mod` in the file at `path` may lead, likeliest first.

    A spelling is `inline/modules/name`, `=inline/modules/path` for `#[path]`, or `@path` for one at the top.
    """
    folder, _, file_name = path.rpartition("/")
    # A crate's root may have any name, and owns its folder as `mod.rs` does.
    folders = [folder] if file_name in _OWN_THEIR_FOLDER or spelling[0] == "@" else [path[:-3], folder]
    names = [spelling[1:]] if spelling[0] in "@=" else [f"{spelling}.rs", f"{spelling}/mod.rs"]
    return [posixpath.normpath(posixpath.join(each, name)) for each in folders for name in names]


def file_stem(path: str) -> str:
    return path.rpartition("/")[2].removesuffix(".rs")


def _source_keys(path: str, provides: list[str]) -> list[str]:
    keys = [each for each in provides if not each.startswith(MODULE_OFFER)]
    spellings = [each.removeprefix(MODULE_OFFER) for each in provides if each.startswith(MODULE_OFFER)]
    keys += [f"rust parent {file}" for each in spellings for file in module_files(path, each)]
    if path.endswith("/src/lib.rs"):
        keys.append(f"rust library {path.split('/')[-3].replace('-', '_')}")
    return keys


LANGUAGES = [
    Language("rust", "rust", 5, "rust", (".rs",), shared_keys=_source_keys),
    Language("cargo", "rust", 1, file_names=r"Cargo\.toml", depth=MANIFEST),
]
