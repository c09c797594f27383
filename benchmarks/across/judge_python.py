"""Asks Pyright where each call leads. Prints path, line, target path, target name and 0, as the other judges do.

python judge_python.py FAMILY_FOLDER TOOLS_FOLDER
"""

import ast
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any


class Server:
    def __init__(self, tools: Path, folder: Path) -> None:
        command = ["node", tools / "node_modules/pyright/langserver.index.js", "--stdio"]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        roots = [str(each / "src" if (each / "src").is_dir() else each) for each in folder.iterdir()]
        settings = {"extraPaths": roots, "typeCheckingMode": "off"}
        (folder / "pyrightconfig.json").write_text(json.dumps(settings))
        folders = [{"uri": folder.as_uri(), "name": "family"}]
        self.ask("initialize", {"processId": None, "capabilities": {}, "workspaceFolders": folders})
        self.tell({"method": "initialized", "params": {}})
        self.tell({"method": "workspace/didChangeConfiguration", "params": {"settings": {}}})

    def tell(self, message: dict[str, Any]) -> None:
        assert self.process.stdin
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.process.stdin.flush()

    def ask(self, method: str, params: dict[str, Any]) -> Any:
        assert self.process.stdout
        self.tell({"id": 1, "method": method, "params": params})
        while True:
            length = int(self.process.stdout.readline().split()[1])
            self.process.stdout.readline()
            if "method" not in (reply := json.loads(self.process.stdout.read(length))):
                return reply.get("result")


def called_names(tree: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """A bare decorator is a call too."""
    for node in ast.walk(tree):
        callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        yield from (each for each in callees if isinstance(each, ast.Name | ast.Attribute))


def main() -> None:
    folder, tools = (Path(each).resolve() for each in sys.argv[1:])
    trees = {path: ast.parse(path.read_bytes()) for path in sorted(folder.rglob("*.py"))}
    projects = {each.name.replace("-", "_") for each in folder.iterdir()}
    imports = (
        (path.relative_to(folder).parts[0], getattr(node, "module", None) or node.names[0].name)
        for path, tree in trees.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
    )
    consumers = {own for own, name in imports if name.partition(".")[0] in projects - {own.replace("-", "_")}}
    server = Server(tools, folder)
    for path, tree in trees.items():
        for name in called_names(tree) if path.relative_to(folder).parts[0] in consumers else ():
            line, column = name.end_lineno or 0, (name.end_col_offset or 0) - 1
            at = {"textDocument": {"uri": path.as_uri()}, "position": {"line": line - 1, "character": column}}
            for found in server.ask("textDocument/definition", at) or ():
                target, span = Path(found["uri"].removeprefix("file://")), found["range"]
                text = target.read_text().split("\n")[span["start"]["line"]] if target.is_relative_to(folder) else ""
                print(path, line, target, text[span["start"]["character"] : span["end"]["character"]], 0, sep="\t")
    server.process.terminate()


if __name__ == "__main__":
    main()
