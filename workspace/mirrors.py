"""Checkouts that the store keeps of remote repositories. This is the one place where git may use the network."""

import os
import re
import select
import shutil
import subprocess
import threading
import time
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

from ..errors import WakelineError
from . import git
from .remotes import PROTOCOLS, Remote, without_logins
from .store import PRIVATE_FOLDER, Store

SILENCE_SECONDS_MAX = 60
"""git reports its progress every second or so, unless the other end has stalled."""
_POLL_SECONDS = 0.2
_OUTPUT_BYTES_MAX = 16_000
_FETCHED = "refs/wakeline/fetched"

# These say how to reach a server. Others would turn git to another repository, or make it print its headers.
_KEPT_VARIABLES = ("GIT_CONFIG_", "GIT_SSH", "GIT_SSL_", "GIT_HTTP_", "GIT_PROXY_", "GIT_EXEC_PATH")
_UNATTENDED = {
    "GIT_ALLOW_PROTOCOL": ":".join(PROTOCOLS),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
    "GIT_LFS_SKIP_SMUDGE": "1",
    "LC_ALL": "C",
}
_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "",
    "core.autocrlf": "false",
    "core.logAllRefUpdates": "false",
    "gc.autoDetach": "false",
    "maintenance.autoDetach": "false",
    # Given fewer objects than this, git unpacks them, and reports no progress unless it has a terminal.
    "fetch.unpackLimit": "1",
}
# It reads the environment, because any user can list the arguments of a process.
_LOGIN_HELPER = r'!f() { printf "username=%s\npassword=%s\n" "$WAKELINE_GIT_USER" "$WAKELINE_GIT_PASSWORD"; }; f'
# Runs its arguments, and ends them and all their children when its input closes, even if we are killed.
_KEEPER = 'exec 3<&0 </dev/null; (read _ <&3; kill -s KILL 0) >/dev/null 2>&1 & exec "$@" 3<&-'
_PROGRESS_LINE = re.compile(r"(remote: )?([A-Z][a-z]+ (objects|deltas|files):|Total \d)|From ")


class Mirror:
    """One branch of one remote, with its history. No branch stands for the remote's default."""

    def __init__(self, store: Store, remote: Remote, branch: str | None, seconds: float, stop: threading.Event) -> None:
        key = sha256(os.fsencode(f"{remote.url}\0{branch or ''}")).hexdigest()[:12]
        readable = re.sub(r"[^A-Za-z0-9_.@-]+", "-", short_name(remote.url) + (f"@{branch}" if branch else ""))
        self.root = store.root / "mirrors" / f"{readable[:80].lstrip('.-')}-{key}"
        self.lock = f"mirror-{key}"
        """Whoever calls `update` holds this."""
        self._remote = remote
        self._branch = branch
        self._seconds = seconds
        self._stop = stop

    def update(self) -> None:
        """Make the folder hold the branch as it is now. If that cannot be fetched, it stays as it was."""
        if self.root.exists():
            try:
                return self._follow(self.root)
            except _Failed:
                if self._is_sound():
                    raise
        # It is made apart, so that a folder with the mirror's name is always a whole one.
        draft = self.root.with_name(f".{self.root.name}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.parent.mkdir(PRIVATE_FOLDER, exist_ok=True)
        try:
            branch = [f"--branch={self._branch}"] if self._branch else []
            options = ("--progress", "--template=", "--no-local", "--no-tags", "--single-branch", "--no-checkout")
            self._git(draft.parent, "clone", *options, "--origin=origin", *branch, "--", self._remote.url, str(draft))
            self._follow(draft)
            shutil.rmtree(self.root, ignore_errors=True)
            draft.rename(self.root)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def _follow(self, folder: Path) -> None:
        # No other git writes here, so these were left by one that was killed.
        for stale in (*folder.glob(".git/*.lock"), *folder.glob(".git/refs/**/*.lock")):
            stale.unlink()
        here = ("--git-dir=.git", "--work-tree=.")
        options = ("--progress", "--no-tags", "--no-recurse-submodules")
        ref = f"refs/heads/{self._branch}" if self._branch else "HEAD"
        self._git(folder, *here, "fetch", *options, "--", "origin", f"+{ref}:{_FETCHED}")
        # HEAD names the commit only once a checkout has ended. Before the first, it names a branch.
        if (folder / ".git/HEAD").read_text().strip() != git.ask(folder, *here, "rev-parse", _FETCHED):
            options = ("--progress", "--force", "--detach", "--no-recurse-submodules")
            self._git(folder, *here, "checkout", *options, _FETCHED, "--")
            self._git(folder, *here, "clean", "--quiet", "-ffdx")

    def _is_sound(self) -> bool:
        try:
            self._git(self.root, "--git-dir=.git", "fsck", "--connectivity-only", "--no-dangling", patient=True)
        except _Failed:
            return False
        return True

    def _git(self, folder: Path, *args: str, patient: bool = False) -> None:
        with subprocess.Popen(
            ["sh", "-c", _KEEPER, "sh", "git", *args],
            cwd=folder,
            env=_environment(self._remote),
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            # It has no terminal then, so ssh cannot ask for a passphrase or about a host's key.
            start_new_session=True,
        ) as process:
            said = self._listen(process, self._seconds if patient else min(self._seconds, SILENCE_SECONDS_MAX))
        if process.returncode:
            lines = (line.strip() for line in without_logins(said, self._remote.login).splitlines())
            told = [line for line in lines if line and not _PROGRESS_LINE.match(line) and "Cloning into" not in line]
            raise _Failed(f"git failed: {' '.join(told[-5:]) or f'exit status {process.returncode}'}")

    def _listen(self, process: "subprocess.Popen[bytes]", silence_seconds: float) -> str:
        """The end of what it says until it exits. An ssh that stays behind may keep the pipe open for longer."""
        assert process.stderr
        said, started = b"", time.monotonic()
        heard, poller = started, select.poll()
        poller.register(process.stderr, select.POLLIN)
        while not self._stop.is_set():
            has_ended = process.poll() is not None
            if poller.poll(0 if has_ended else _POLL_SECONDS * 1000):
                chunk = os.read(process.stderr.fileno(), _OUTPUT_BYTES_MAX)
                said, heard, has_ended = said + chunk, time.monotonic(), not chunk
                if len(said) > _OUTPUT_BYTES_MAX:
                    # A line is dropped whole, since half of a secret would not be recognised.
                    said = b"".join(said[-_OUTPUT_BYTES_MAX:].splitlines(keepends=True)[1:])
            if has_ended:
                process.wait(silence_seconds)
                return said.decode(errors="replace")
            if time.monotonic() - heard > silence_seconds:
                raise WakelineError(f"git got no answer for {silence_seconds:g} s")
            if time.monotonic() - started > self._seconds:
                raise WakelineError(f"git did not end within {self._seconds:g} s; `timeout` allows more")
        raise WakelineError("the run was stopped")


class _Failed(WakelineError):
    """git itself said no."""


def short_name(location: str) -> str:
    return re.split("[/:]", location.rstrip("/").removesuffix("/.git"))[-1].removesuffix(".git") or location


def is_bare(folder: Path) -> bool:
    return (folder / "HEAD").is_file() and (folder / "objects").is_dir() and not (folder / ".git").exists()


def _environment(remote: Remote) -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name[:4] != "GIT_" or name.startswith(_KEPT_VARIABLES)}
    settings = list(_SETTINGS.items())
    if login := remote.login:
        # Ours answers for this server alone, so a redirect elsewhere gets nothing. Given a password, the user's
        # own helpers are left out, or one of them would save it. Given only a name, they are asked first.
        url = urlsplit(remote.url)
        server = f"credential.{url.scheme}://{url.netloc}"
        settings += [(f"{server}.username", login.user) if login.password is None else ("credential.helper", "")]
        settings += [(f"{server}.helper", _LOGIN_HELPER)]
        kept |= {"WAKELINE_GIT_USER": login.user, "WAKELINE_GIT_PASSWORD": login.password or ""}
    first = int(kept.get("GIT_CONFIG_COUNT") or 0)
    for number, (name, value) in enumerate(settings, first):
        kept |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    return kept | _UNATTENDED | {"GIT_CONFIG_COUNT": str(first + len(settings))}
