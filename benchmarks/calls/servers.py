"""Python and Rust: tree-sitter finds the calls, and a language server says where each name is defined."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from rows import NO_ANSWER, NO_TARGET, Row
from syntax import Source

# For `into` and its like, rust-analyzer skips the standard library's method and shows the one that it forwards to.
FORWARDED = {(b"into", b"from"), (b"try_into", b"try_from"), (b"to_string", b"fmt"), (b"parse", b"from_str")}
CAPABILITIES = {
    "experimental": {"serverStatusNotification": True},
    # A client that could ask for diagnostics is sent none, which saves most of pyright's time.
    "textDocument": {"diagnostic": {"dynamicRegistration": True}},
}


class Server:
    def __init__(self, command: list[str], root: Path, options: dict[str, Any]) -> None:
        self.name = command[0]
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.ask(
            "initialize",
            rootUri=root.as_uri(),
            workspaceFolders=[{"uri": root.as_uri(), "name": root.name}],
            capabilities=CAPABILITIES,
            initializationOptions=options,
        )
        self.send(method="initialized", params={})

    def send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def receive(self) -> dict[str, Any]:
        header = self.process.stdout.readline() or sys.exit(f"{self.name} stopped.")
        self.process.stdout.readline()
        message = json.loads(self.process.stdout.read(int(header.split(b":")[1])))
        if "method" in message and "id" in message:
            self.send(id=message["id"], result=None)
        return message

    def ask(self, method: str, **params: Any) -> Any:
        self.send(id=0, method=method, params=params)
        while "method" in (message := self.receive()):
            pass
        if "error" in message:
            sys.exit(f"{self.name}: {message['error']['message']}")
        return message["result"]

    def stop(self) -> None:
        self.send(id=0, method="shutdown")
        self.send(method="exit")
        self.process.communicate()


def python_calls(root: Path) -> Iterator[Row]:
    settings = {"extraPaths": ["src"], "pythonVersion": "3.11", "typeCheckingMode": "off"}
    (root / "pyrightconfig.json").write_text(json.dumps(settings))
    sources = {path: Source(path, "python") for path in sorted(root.rglob("*.py"))}
    server = Server(["pyright-langserver", "--stdio"], root, {})
    # With no interpreter, pyright knows only its own stubs, so the answers do not depend on what is installed.
    server.send(
        method="workspace/didChangeConfiguration", params={"settings": {"python": {"pythonPath": "/bin/false"}}}
    )
    for path, source in sources.items():
        document = {"uri": path.as_uri(), "languageId": "python", "version": 0, "text": source.text.decode()}
        server.send(method="textDocument/didOpen", params={"textDocument": document})
    return _definitions(server, root, sources)


def rust_calls(root: Path) -> Iterator[Row]:
    if not (root / "Cargo.toml").exists():
        sys.exit("The folder has no Cargo.toml.")
    sources = {path: Source(path, "rust") for path in sorted(root.rglob("*.rs"))}
    server = Server(["rust-analyzer"], root, {"cargo": {"features": "all"}, "checkOnSave": False})
    while not (status := server.receive().get("params") or {}).get("quiescent"):
        pass
    if status["health"] != "ok":
        sys.exit(f"rust-analyzer: {status['message']}")
    return _definitions(server, root, sources)


def _definitions(server: Server, root: Path, sources: dict[Path, Source]) -> Iterator[Row]:
    def targets(called: bytes, locations: list[dict[str, Any]]) -> Iterator[tuple[str, int]]:
        for location in locations:
            path, start = Path(unquote(location["uri"].removeprefix("file://"))), location["range"]["start"]
            name = sources[path].definition_at(start["line"], start["character"]) if path in sources else None
            if name is None or (called, name.text) in FORWARDED:
                yield NO_TARGET
            # A macro may put the code that it adds at this name's position, and that code's targets are listed too.
            elif name.text == called or len(locations) == 1 or path.suffix != ".rs":
                yield str(path.relative_to(root)), name.start_point.row + 1

    for path, source in sources.items():
        document = {"uri": path.as_uri()}
        for name in source.captured["call"]:
            found = server.ask("textDocument/definition", textDocument=document, position=source.position(name))
            for target in list(targets(name.text, found or [])) or [NO_ANSWER]:
                yield Row(str(path.relative_to(root)), name.start_point.row + 1, name.text.decode(), *target)
    server.stop()
