"""Git addresses and branch names as users write them: checked, and parted from their credentials.

No message here quotes its input, which may hold a password.
"""

import re
from base64 import b64encode
from typing import NamedTuple
from urllib.parse import unquote

PROTOCOLS = ("https", "http", "ssh", "git", "file")
HIDDEN = "***"

_URL = re.compile(r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<login>[^/]*)@)?(?P<host>[^/]*)(?P<path>.*)")
_SCP = re.compile(r"(?:(?P<login>[^/:]*)@)?(?P<host>\[[^/\]]*\]|[^/:]*):(?P<path>.*)")
_HOST = re.compile(r"(\w[\w.-]*|\[[0-9A-Fa-f:.]+\])(:\d+)?")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
# The rules of `git check-ref-format --branch`.
_NOT_A_BRANCH = re.compile(r"^[-/]|[/.]$|[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|(^|/)\.|\.lock(/|$)|^(@|HEAD|)$")
_LOGIN_IN_TEXT = re.compile(r"(?<=//)\S*@")


class Login(NamedTuple):
    user: str
    password: str | None
    written: str


class Remote(NamedTuple):
    url: str
    """Safe to log, and to give to git."""
    login: Login | None = None


def parse_remote(text: str) -> Remote | None:
    """None for a path, which git too tells by a slash before any colon. Anything unsafe raises ValueError."""
    if _CONTROL.search(text):
        raise ValueError("it holds a control character")
    if re.match(r"[\w+.-]*::", text):
        raise ValueError("an address of the form `helper::...` runs a program, so it is not allowed")
    if not (parts := _URL.fullmatch(text) or _SCP.fullmatch(text)):
        return None
    scheme, written = parts.groupdict().get("scheme", "").lower(), parts["login"] or ""
    host, path = parts["host"], parts["path"]
    if scheme and scheme not in PROTOCOLS:
        raise ValueError(f"the protocol must be one of {', '.join(PROTOCOLS)}")
    if scheme == "file":
        if written or host not in ("", "localhost") or not path:
            raise ValueError("a file URL starts with `file:///`, and then the absolute path")
        return Remote(f"file://{path}")
    if re.search("[@?#]", path):
        # Most likely it is a part of a password, which would then be taken for the path and be logged.
        raise ValueError("it has `@`, `?` or `#` after the host; percent-encode those, and any `/` in a password")
    user, colon, password = (unquote(part) for part in written.partition(":"))
    if not _HOST.fullmatch(host) or path.startswith("-") or _CONTROL.search(user + password):
        raise ValueError("it is not a valid git address; if it is a path, start it with `./`")
    if scheme in ("http", "https"):
        login = Login(user, password if colon else None, written) if written else None
        return Remote(f"{scheme}://{host}{path}", login)
    if colon or user.startswith("-"):
        raise ValueError("before its host only a user's name may stand; ssh takes a key or an agent, not a password")
    at = f"{written}@" if written else ""
    return Remote(f"{scheme}://{at}{host}{path}" if scheme else text)


def check_branch(name: str) -> str:
    if _NOT_A_BRANCH.search(name):
        raise ValueError("it is not a valid name for a branch")
    return name


def without_logins(text: str, login: Login | None = None) -> str:
    """For what git or a server said. A user's name is hidden too when it stands alone, for then it may be a token."""
    if login:
        header = b64encode(f"{login.user}:{login.password or ''}".encode()).decode()
        for secret in filter(None, (login.written, header, login.password or login.user)):
            text = text.replace(secret, HIDDEN)
    return _LOGIN_IN_TEXT.sub(f"{HIDDEN}@", text)
