"""Settings: a repository's own, and those of a store."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Self, TypeVar

import msgspec

from ..errors import WakelineError
from ..kernels.toml_files import mismatch, tables_of
from .inputs import read_file
from .text import as_utf8

SETTINGS_FILE = ".wakeline/settings.toml"
STORE_SETTINGS_FILE = "settings.toml"
STORE_TABLES = ("audit", "model")
FILE_BYTES_MAX = 200_000

Table = TypeVar("Table", bound=msgspec.Struct)


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    exclude: tuple[str, ...] = ()
    max_file_bytes: Annotated[int, msgspec.Meta(gt=0, lt=1 << 31)] = 2_000_000
    search_model: str = ""

    @classmethod
    def of(cls, root: Path) -> Self:
        try:
            return cls.parse(read_file(root / SETTINGS_FILE, FILE_BYTES_MAX))
        except (FileNotFoundError, NotADirectoryError):
            return cls()
        except OSError as error:
            raise WakelineError(f"{SETTINGS_FILE}: {error}") from error

    @classmethod
    def parse(cls, saved: bytes) -> Self:
        try:
            return msgspec.convert(tables_of(as_utf8(saved)), cls)
        except msgspec.ValidationError as error:
            raise WakelineError(
                f"{SETTINGS_FILE}: {mismatch(error)}; the settings are {', '.join(cls.__struct_fields__)}"
            ) from error
        except ValueError as error:
            raise WakelineError(f"{SETTINGS_FILE}: {error}") from error

    def model_name(self, root: Path) -> str:
        """The search model: nothing for the built-in one, an absolute path for a folder, else a hub repository."""
        name = self.search_model.strip()
        is_folder = name.startswith((".", "/", "~")) or (name and os.path.isdir(root / name))
        return os.path.abspath(root / os.path.expanduser(name)) if is_folder else name

    def excluder(self) -> Callable[[str], bool]:
        """A test of whether a path is excluded. It is slow to make, so make it once and only at need."""
        if not self.exclude:
            return lambda path: False
        from pathspec import GitIgnoreSpec

        try:
            return GitIgnoreSpec.from_lines(map(_as_git_reads, self.exclude)).match_file
        except ValueError as error:
            raise WakelineError(f"{SETTINGS_FILE}: {error} in `exclude`") from error


def _as_git_reads(pattern: str) -> str:
    """Git would let each of these slips match nothing, and say nothing."""
    if re.search(r"[\0-\x1f]|\\[\w*]", pattern):
        raise ValueError(f"{pattern[:80]!r} needs forward slashes in place of backslashes")
    return re.sub(r"^(!?)\./", r"\1/", pattern.lstrip())


def store_table(store_root: Path, name: str, kind: type[Table]) -> Table:
    """One table of the store's settings. Keys and endpoints are set here, where a cloned repository has no say."""
    path = store_root / STORE_SETTINGS_FILE
    try:
        tables = tables_of(as_utf8(read_file(path, FILE_BYTES_MAX)))
        if unknown := sorted(set(tables) - set(STORE_TABLES)):
            raise WakelineError(f"{path}: `{unknown[0]}` is not known; the tables are {', '.join(STORE_TABLES)}")
        return msgspec.convert(tables.get(name, {}), kind)
    except FileNotFoundError:
        return kind()
    except msgspec.ValidationError as error:
        keys = ", ".join(kind.__struct_fields__)
        raise WakelineError(f"{path}: [{name}]: {mismatch(error)}; its keys are {keys}") from error
    except (ValueError, OSError) as error:
        raise WakelineError(f"{path}: {error}") from error
