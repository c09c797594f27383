"""The type checkers that say whether a mutant breaks anything. Each stays running, which saves most of its time."""

import json
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent

Error = tuple[str, int, str]
"""Path, line and message."""


class LineJudge:
    """A program that answers each list of files with their errors, or with those of its whole folder."""

    def __init__(self, command: list[str], root: Path) -> None:
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def errors(self, changed: Iterable[str], checked: list[str]) -> list[Error]:
        self.process.stdin.write(json.dumps(checked).encode() + b"\n")
        return [tuple(each) for each in json.loads(self.process.stdout.readline())]


class Pyright:
    def __init__(self, root: Path) -> None:
        self.root, self.number, self.open = root, 0, set[str]()
        # Otherwise it is blind to code for Windows, and to lines with `type: ignore`.
        (root / "pyrightconfig.json").write_text('{"pythonPlatform": "All", "enableTypeIgnoreComments": false}')
        command = ["pyright-langserver", "--stdio"]
        self.process = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        capabilities = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}
        folders = [{"uri": root.as_uri(), "name": "mutant"}]
        self._ask("initialize", {"rootUri": root.as_uri(), "workspaceFolders": folders, "capabilities": capabilities})
        self._send(method="initialized", params={})

    def errors(self, changed: Iterable[str], checked: list[str]) -> list[Error]:
        present = {str(path.relative_to(self.root)) for path in self.root.rglob("*.py")}
        for path in sorted(present & (set(changed) | (present - self.open))):
            self.number += 1
            text, document = (self.root / path).read_text(), self._document(path) | {"version": self.number}
            if path in self.open:
                change = {"textDocument": document, "contentChanges": [{"text": text}]}
                self._send(method="textDocument/didChange", params=change)
            else:
                opened = document | {"languageId": "python", "text": text}
                self._send(method="textDocument/didOpen", params={"textDocument": opened})
        self.open = present
        return [
            (path, item["range"]["start"]["line"] + 1, item["message"])
            for path in checked
            for item in self._ask("textDocument/diagnostic", {"textDocument": self._document(path)})["items"]
            if item.get("severity") == 1
        ]

    def _document(self, path: str) -> dict[str, Any]:
        return {"uri": (self.root / path).as_uri()}

    def _send(self, **message: Any) -> None:
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def _ask(self, method: str, params: dict[str, Any]) -> Any:
        self.number += 1
        self._send(id=self.number, method=method, params=params)
        while True:
            length = int(self.process.stdout.readline().split(b":")[1])
            self.process.stdout.readline()
            message = json.loads(self.process.stdout.read(length))
            if "method" not in message:
                return message["result"]
            if "id" in message:
                self._send(id=message["id"], result=None)


def judge_of(language: str, root: Path) -> LineJudge | Pyright:
    if language == "go":
        program = root.parent / "judge"
        subprocess.run(["go", "build", "-o", program, HERE / "judge.go"], cwd=root.parent, check=True)
        return LineJudge([str(program)], root)
    return Pyright(root) if language == "python" else LineJudge(["node", str(HERE / "judge.cjs")], root)
