"""Python."""

from .. import Language


def _package_name(path: str, provides: list[str]) -> list[str]:
    *folders, file_name = path.split("/")
    return [f"python:{folders[-1]}"] if folders and file_name.startswith("__init__.") else []


_SUFFIXES = (".py", ".pyi", ".pyw")
LANGUAGES = [Language("python", "python", 6, "python", _SUFFIXES, shared_keys=_package_name, has_provides=False)]
