"""Parsers from the language pack."""

import importlib.machinery
import importlib.util
import os
from functools import cache, lru_cache
from threading import get_ident

import tree_sitter

_SEPARATE_PACKAGES = {"csharp": "tree_sitter_c_sharp"}


@cache
def grammar(name: str) -> tree_sitter.Language:
    if name in _SEPARATE_PACKAGES:
        return tree_sitter.Language(importlib.import_module(_SEPARATE_PACKAGES[name]).language())
    # The pack's top module takes longer to import than most files take to parse, so go round it.
    pack = importlib.util.find_spec("tree_sitter_language_pack")
    folders = [os.path.join(folder, "bindings") for folder in (pack and pack.submodule_search_locations) or ()]
    binding = importlib.machinery.PathFinder.find_spec(name, folders)
    if binding is None:
        raise ModuleNotFoundError(f"tree-sitter-language-pack has no grammar {name!r}")
    return tree_sitter.Language(importlib.util.module_from_spec(binding).language())


def parse(source: bytes, grammar_name: str) -> tree_sitter.Tree:
    return _parser(get_ident(), grammar_name).parse(source)


@lru_cache(32)
def _parser(thread: int, grammar_name: str) -> tree_sitter.Parser:
    """It keeps its buffers between files, and threads cannot share one."""
    return tree_sitter.Parser(grammar(grammar_name))
