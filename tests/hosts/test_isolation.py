"""Actors talk only through the log."""

import ast
import importlib.util
from pathlib import Path

import pytest

from wakeline.actors import actor

FOLDER = Path(actor.__file__).parent


def imports(path):
    package = ".".join(["wakeline.actors", *path.relative_to(FOLDER).parent.parts])
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("name", actor.ACTORS)
def test_an_actor_imports_no_other_actor_and_no_host(name):
    imported = {module for path in (FOLDER / name).rglob("*.py") for module in imports(path)}
    parts = {module.split(".")[2] for module in imported if module.startswith("wakeline.actors.")}
    assert parts - {name, "registration"} == {"actor"}
    assert actor.load(actor.ACTORS[name]).name == name
