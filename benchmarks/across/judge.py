"""Asks Pyright where each call leads. Prints path, line, target path and target name.

python judge.py FAMILY_FOLDER TOOLS_FOLDER
"""

import argparse
import ast
import json
import re
import subprocess
from collections.abc import Iterator
from functools import cache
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
        # A client that pulls diagnostics, and never does, spares the server from checking each file.
        pulls = {"textDocument": {"diagnostic": {"dynamicRegistration": True}}}
        self.ask("initialize", {"processId": None, "capabilities": pulls, "workspaceFolders": folders})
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
            if "id" in reply:
                self.tell({"id": reply["id"], "result": None})


def called_names(tree: ast.AST) -> Iterator[ast.Name | ast.Attribute]:
    """A bare decorator is a call too."""
    for node in ast.walk(tree):
        callees = [node.func] if isinstance(node, ast.Call) else getattr(node, "decorator_list", [])
        yield from (each for each in callees if isinstance(each, ast.Name | ast.Attribute))


def names_within_reach(folder: Path) -> dict[str, set[str]]:
    """For each project, the names worth asking: those that the projects below it define, or an import renames."""
    texts = {
        each.name: "\n".join(path.read_text() for path in each.rglob("*.py") if "tests" not in path.parts)
        for each in folder.iterdir()
        if each.is_dir()
    }
    imported = {
        own: {name.replace("_", "-") for name in re.findall(r"^ *(?:from|import) (\w+)", text, re.MULTILINE)}
        & set(texts)
        for own, text in texts.items()
    }
    defined = {own: set(re.findall(r"(?:def|class| as) (\w+)", text)) for own, text in texts.items()}
    for own, text in texts.items():
        defined[own].update(re.findall(r"^(?:    )?(\w+) *[:=]", text, re.MULTILINE))
    names = {}
    for own in texts:
        below = [own]
        for each in below:
            below += imported[each] - set(below)
        renamed = re.findall(r"import .* as (\w+)", texts[own]) if below[1:] else []
        names[own] = set(renamed).union(*(defined[each] for each in below[1:]))
    return names


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tools", type=Path)
    args = parser.parse_args()
    folder, tools = args.folder.resolve(), args.tools.resolve()
    server, reachable = Server(tools, folder), names_within_reach(folder)
    questions = []
    # Opening a file makes the server forget what it has inferred, so all are opened first.
    for path in sorted(folder.rglob("*.py")):
        wanted, source = reachable[path.relative_to(folder).parts[0]], path.read_text()
        called = called_names(ast.parse(source)) if wanted else ()
        if not (names := [each for each in called if (each.id if isinstance(each, ast.Name) else each.attr) in wanted]):
            continue
        document = {"uri": path.as_uri(), "languageId": "python", "version": 1, "text": source}
        server.tell({"method": "textDocument/didOpen", "params": {"textDocument": document}})
        questions.append((path, names))
    for path, names in questions:
        for name in names:
            line, column = name.end_lineno or 0, (name.end_col_offset or 0) - 1
            at = {"textDocument": {"uri": path.as_uri()}, "position": {"line": line - 1, "character": column}}
            for found in server.ask("textDocument/definition", at) or ():
                target, span = Path(found["uri"].removeprefix("file://")), found["range"]
                text = lines_of(target)[span["start"]["line"]] if target.is_relative_to(folder) else ""
                print(path, line, target, text[span["start"]["character"] : span["end"]["character"]], sep="\t")
    server.process.terminate()


@cache
def lines_of(path: Path) -> list[str]:
    return path.read_text().split("\n")


if __name__ == "__main__":
    main()
