"""The name and version under which a package is published, and what a consumer's manifests ask of it."""

import json
import re
import tomllib
from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from .packages import CARGO, GO, MAVEN, NPM, PYTHON, import_name

FILES = {
    PYTHON: ("pyproject.toml", "setup.cfg", "setup.py", "Pipfile", "requirements.txt", "requirements/base.txt"),
    NPM: ("package.json",),
    GO: ("go.mod",),
    CARGO: ("Cargo.toml",),
    MAVEN: ("pom.xml", "build.gradle", "build.gradle.kts"),
}
LOCKS = {PYTHON: ("uv.lock", "poetry.lock"), NPM: ("package-lock.json",), CARGO: ("Cargo.lock",)}

_REQUIREMENT = re.compile(
    r"\s*([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*\(?((?:[<>]|[=!~]=)[^;#\\)]*|@.*)?\)?\s*(?:[;#\\].*)?"
)


class Manifest(msgspec.Struct):
    name: str = ""
    version: str = ""
    requires: dict[str, str] = {}
    """By published name, through `comparable`."""


class Unparsed(Exception):
    """The message says why."""


def comparable(ecosystem: str, name: str) -> str:
    return import_name(name) if ecosystem in (PYTHON, CARGO) else name


def read(path: str, text: str) -> Manifest:
    reader = _READERS.get(path.rpartition("/")[2], _requirements)
    try:
        return reader(text)
    # A table of another shape than its tool allows shows as an AttributeError or a TypeError.
    except (ValueError, SyntaxError, AttributeError, TypeError) as error:
        raise Unparsed(str(error)) from None


def locked(text: str, name: str) -> list[str]:
    """Lock files are long, so the one entry is searched for."""
    spelled = "[-_.]".join(map(re.escape, re.split("[-_.]", name)))
    entry = rf'(?:^name = "{spelled}"\s+version = |^ *"node_modules/{spelled}": {{\s+"version": )"([^"]+)"'
    return re.findall(entry, text, re.MULTILINE | re.IGNORECASE)


def _listed(lines: list[Any]) -> dict[str, str]:
    found = (_REQUIREMENT.fullmatch(re.sub(r"\s--hash.*", "", line)) for line in lines if isinstance(line, str))
    return {import_name(each[1]): (each[2] or "").strip() for each in reversed(list(found)) if each}


def _tabled(table: dict[str, Any]) -> dict[str, str]:
    """Poetry's, Pipenv's and Cargo's: a version, or a table that may have one."""
    entries = ((name, entry if isinstance(entry, dict) else {"version": entry}) for name, entry in table.items())
    return {
        import_name(entry.get("package", name)): "" if "path" in entry else _text(entry.get("version"))
        for name, entry in entries
        if "workspace" not in entry
    }


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _requirements(text: str) -> Manifest:
    return Manifest(requires=_listed(text.splitlines()))


def _pyproject(text: str) -> Manifest:
    whole = tomllib.loads(text)
    project, poetry = whole.get("project", {}), whole.get("tool", {}).get("poetry", {})
    groups = [*project.get("optional-dependencies", {}).values(), *whole.get("dependency-groups", {}).values()]
    listed = [line for group in (project.get("dependencies", []), *groups) for line in group]
    named = poetry | project
    requires = _tabled(poetry.get("dependencies", whole.get("packages", {}))) | _listed(listed)
    return Manifest(_text(named.get("name")), _text(named.get("version")), requires)


def _setup(text: str) -> Manifest:
    """`setup.py` is never run, so only what is literal in it counts."""
    name, version = (re.search(rf"""\b{key} *= *["']?([\w.-]+)["']?[,)\s]""", text) for key in ("name", "version"))
    block = re.search(r"install_requires *= *(?:\[((?:[^\[\]]|\[[^\]]*\])*)\]|(.*(?:\n[ \t]+.*)*))", text)
    lines = (
        [] if not block else re.findall(r"""["']([^"']+)["']""", block[1]) if block[1] else block[0].splitlines()[1:]
    )
    return Manifest(name[1] if name else "", version[1] if version and version[1][0].isdigit() else "", _listed(lines))


def _package_json(text: str) -> Manifest:
    whole = json.loads(text)
    tables = ("devDependencies", "optionalDependencies", "peerDependencies", "dependencies")
    requires = {name: _text(wanted) for table in tables for name, wanted in whole.get(table, {}).items()}
    return Manifest(_text(whole.get("name")), _text(whole.get("version")), requires)


def _go_mod(text: str) -> Manifest:
    module = re.search(r'^module\s+"?([^\s"]+)', text, re.MULTILINE)
    requires = dict(re.findall(r"^\s*(?:require\s+)?(\S+)\s+(v\d\S*)\s*(?://.*)?$", text, re.MULTILINE))
    replaced = re.findall(r"(\S+)(?:\s+v\S+)?\s*=>\s*[./]", text)
    return Manifest(module[1] if module else "", "", requires | dict.fromkeys(replaced, ""))


def _cargo(text: str) -> Manifest:
    whole = tomllib.loads(text)
    workspace, package = whole.get("workspace", {}), whole.get("package", {})
    owners = (workspace, *whole.get("target", {}).values(), whole)
    requires: dict[str, str] = {}
    for table in ("build-dependencies", "dev-dependencies", "dependencies"):
        for owner in owners:
            requires |= _tabled(owner.get(table, {}))
    version = _text(package.get("version")) or _text(workspace.get("package", {}).get("version"))
    return Manifest(_text(package.get("name")), version, requires)


def _pom(text: str) -> Manifest:
    from xml.etree import ElementTree

    project = ElementTree.fromstring(text.strip())
    properties = {each.tag.rpartition("}")[2]: each.text or "" for each in project.iterfind("{*}properties/*")}

    def field(element: ElementTree.Element, name: str) -> str:
        written = element.findtext(f"{{*}}{name}") or element.findtext(f"{{*}}parent/{{*}}{name}") or ""
        return re.sub(r"\$\{([^}]*)\}", lambda found: properties.get(found[1], found[0]), written).strip()

    def dependencies() -> Iterator[tuple[str, str]]:
        # One without a version takes it from a parent's `dependencyManagement`.
        listed = (each for each in project.iterfind(".//{*}dependency") if field(each, "version"))
        return ((field(each, "artifactId"), field(each, "version")) for each in listed)

    return Manifest(field(project, "artifactId"), field(project, "version"), dict(dependencies()))


def _gradle(text: str) -> Manifest:
    version = re.search(r"""^version\s*=?\s*["']([^"']+)""", text, re.MULTILINE)
    requires = dict(re.findall(r"""["'][\w.-]+:([\w.-]+):([^"':@]+)["':@]""", text))
    return Manifest("", version[1] if version else "", requires)


_READERS: dict[str, Callable[[str], Manifest]] = {
    "pyproject.toml": _pyproject,
    "Pipfile": _pyproject,
    "setup.cfg": _setup,
    "setup.py": _setup,
    "package.json": _package_json,
    "go.mod": _go_mod,
    "Cargo.toml": _cargo,
    "pom.xml": _pom,
    "build.gradle": _gradle,
    "build.gradle.kts": _gradle,
}
