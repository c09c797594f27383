"""Tokens, and what each one grants. Only a token's hash is kept, so the file gives nobody access."""

import hmac
import re
import secrets
import time
from hashlib import sha256

import msgspec

from ...errors import NotFound, WakelineError
from ...events.agents import COORDINATOR
from ...workspace.identity import USER, acting
from ...workspace.store import Store, write_atomically

_PERSON = re.compile(r"\w[\w.@-]{0,63}")
_RESERVED = (USER, COORDINATOR, "all", "parent")


class Forbidden(WakelineError):
    """The token is good, but does not grant this."""


class Access(msgspec.Struct, frozen=True):
    """The server puts it at `request.state.access`."""

    person: str
    read_only: bool = False
    repositories: frozenset[str] | None = None
    """Their ids, or None for the whole store."""

    @property
    def is_owner(self) -> bool:
        return self.person == USER

    @property
    def is_limited(self) -> bool:
        return self.repositories is not None

    def allows(self, repository_id: str) -> bool:
        return self.repositories is None or repository_id in self.repositories

    def agent(self, named: str | None) -> str:
        """A person's agents carry that person's name, so nobody acts, or reads mail, as another."""
        named = (named or "").strip()
        if not named:
            return self.person
        is_own = self.is_owner or named == self.person or named.startswith(f"{self.person}+")
        return acting(named if is_own else f"{self.person}+{named}")

    def require_whole_store(self, what: str) -> None:
        if self.is_limited:
            raise Forbidden(f"{what} reaches beyond one repository, and this token is limited to some")


class Grant(msgspec.Struct, frozen=True):
    access: Access
    token_hash: str
    made: int


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._file = store.root / "serve" / "tokens.json"

    def grants(self) -> list[Grant]:
        """Read at each use, so that a revocation holds at once in every server."""
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=list[Grant])
        except FileNotFoundError:
            return []
        except msgspec.DecodeError as error:
            raise WakelineError(f"{self._file} is damaged ({error}); remove it, and give the tokens again") from error

    def access_of(self, token: str) -> Access | None:
        given = _hashed(token)
        return next((each.access for each in self.grants() if hmac.compare_digest(each.token_hash, given)), None)

    def give(self, access: Access) -> str:
        """It replaces any earlier token of that person."""
        if not _PERSON.fullmatch(access.person) or access.person in _RESERVED:
            raise WakelineError(f"a name is up to 64 letters, digits and . @ - _, and none of {', '.join(_RESERVED)}")
        token = secrets.token_urlsafe(32)
        with self._store.lock("serve-tokens"):
            self._write([*self._others(access.person), Grant(access, _hashed(token), int(time.time()))])
        return token

    def revoke(self, person: str) -> None:
        with self._store.lock("serve-tokens"):
            if len(others := self._others(person)) == len(self.grants()):
                raise NotFound(f"{person} has no token; `wakeline token` lists those who do")
            self._write(others)

    def _others(self, person: str) -> list[Grant]:
        return [each for each in self.grants() if each.access.person != person]

    def _write(self, grants: list[Grant]) -> None:
        write_atomically(self._file, msgspec.json.encode(grants, order="deterministic"), mode=0o600)


def _hashed(token: str) -> str:
    return sha256(token.encode()).hexdigest()
