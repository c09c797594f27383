"""TypeScript and JavaScript."""

from .. import MANIFEST, Language

_VERSION = 6

LANGUAGES = [
    Language("typescript", "typescript", _VERSION, "typescript", (".ts", ".mts", ".cts")),
    Language("tsx", "typescript", _VERSION, "tsx", (".tsx",)),
    Language("javascript", "typescript", _VERSION, "javascript", (".js", ".mjs", ".cjs", ".jsx")),
    Language("tsconfig", "typescript", _VERSION, file_names=r"[tj]sconfig(?:[.-].*)?\.json", depth=MANIFEST),
    Language("package.json", "typescript", _VERSION, file_names=r"package\.json", depth=MANIFEST),
]
