"""A fleet's file: the repositories to index together, and when."""

import os
import time
from pathlib import Path
from typing import Annotated, NamedTuple

import pydantic

from ..errors import WakelineError
from ..kernels.cron import checked_schedule
from .remotes import Login, check_branch, parse_remote, without_logins
from .yaml_files import YamlFile

REPOSITORIES_MAX = 5000
SECONDS_DEFAULT = 900


class Listed(NamedTuple):
    location: str
    """A URL without its credentials, or an absolute path."""
    branch: str | None


class FleetFile(NamedTuple):
    logins: dict[Listed, Login | None]
    """Every repository, once and in the order of the file."""
    schedule: str | None
    seconds: float


def _checked_source(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    parse_remote(text.strip())
    return text.strip()


class _Entry(pydantic.BaseModel, extra="forbid"):
    repo: Annotated[str, pydantic.AfterValidator(_checked_source)]
    branch: Annotated[str, pydantic.AfterValidator(check_branch)] | None = None

    @pydantic.model_validator(mode="before")
    @classmethod
    def _from_text(cls, value: object) -> object:
        if not isinstance(value, str | dict):
            raise ValueError("it must be a path, a git URL, or a mapping with `repo` and `branch`")
        # A key that is not a word is most likely an address with a colon after it, so it is not quoted back.
        if isinstance(value, dict) and not all(str(key).isidentifier() for key in value):
            raise ValueError("its keys are `repo` and `branch`, as in `{repo: ../shop, branch: main}`")
        return {"repo": _checked_source(value)} if isinstance(value, str) else value


class _Document(pydantic.BaseModel, extra="forbid"):
    repos: Annotated[list[_Entry], pydantic.Field(min_length=1, max_length=REPOSITORIES_MAX)]
    schedule: Annotated[str, pydantic.AfterValidator(lambda text: checked_schedule(text, time.time_ns()))] | None = None
    timeout: Annotated[float, pydantic.Field(gt=0, le=86_400)] = SECONDS_DEFAULT


def read_fleet(path: Path) -> FleetFile:
    """Relative paths in it start at its folder."""
    try:
        document = YamlFile(path).read(_Document)
    except WakelineError as error:
        raise WakelineError(without_logins(str(error))) from None
    except OSError as error:
        raise WakelineError(f"cannot read the fleet {without_logins(str(path))}: {error.strerror}") from error
    logins: dict[Listed, Login | None] = {}
    for entry in document.repos:
        remote = parse_remote(entry.repo)
        location = remote.url if remote else os.path.realpath(path.resolve().parent / os.path.expanduser(entry.repo))
        listed = Listed(location, entry.branch)
        logins[listed] = logins.get(listed) or (remote.login if remote else None)
    return FleetFile(logins, document.schedule, document.timeout)
