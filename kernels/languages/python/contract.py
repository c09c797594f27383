"""Python's declarations, types, errors and effects, for contracts."""

import builtins
import collections
import collections.abc
import io
import re
from collections.abc import Iterator
from typing import ClassVar

from msgspec.structs import replace
from tree_sitter import Node

from ... import facts
from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import ancestors, children, field
from ...contracts.terms import Term, Type
from ...extraction.nodes import text_of
from ...links import Symbol

_KEEP_THE_SIGNATURE = re.compile(
    r"(static|class|abstract)method|(cached_)?property|setter|deleter|overload|override|final|(lru_)?cache"
    r"|wraps|deprecated|dataclass|define|frozen|total_ordering|runtime_checkable"
)
_RECORD = re.compile(r"@[\w.]*\b(dataclass|define|frozen)\b|class \w+\([\w.]*\bNamedTuple\)")
_ITERABLES = "Iterable Iterator Sequence MutableSequence Collection Generator Container AbstractSet set Set frozenset"
_SORTS = {
    t.ANY: "Any object AnyStr Self NoReturn Never Hashable Sized TypeVar Incomplete",
    t.NOTHING: "None",
    t.BOOLEAN: "bool TypeGuard TypeIs",
    t.NUMBER: "int float complex",
    t.TEXT: "str LiteralString",
    t.BYTES: "bytes bytearray",
    t.LIST: "list List",
    t.TUPLE: "tuple Tuple",
    t.MAP: "dict Dict Mapping MutableMapping defaultdict DefaultDict OrderedDict",
    t.ITERABLE: _ITERABLES,
    t.FUNCTION: "Callable type Type",
    t.PROMISE: "Awaitable Coroutine",
}
_CLASSES = {t.NOTHING: type(None), t.BOOLEAN: bool, t.TEXT: str, t.BYTES: bytearray, t.LIST: list, t.TUPLE: tuple}
_CLASSES |= {t.MAP: collections.OrderedDict, t.PROMISE: collections.abc.Coroutine}


class Syntax(d.Dialect):
    functions = frozenset({"function_definition", "lambda"})
    calls: ClassVar = {"call": "function"}
    members: ClassVar = {"attribute": ("object", "attribute")}
    assignments: ClassVar = {"assignment": ("left", "right"), "named_expression": ("name", "value")}
    declarations = frozenset(assignments)
    binders: ClassVar = {"for_statement": "left", "for_in_clause": "left", "as_pattern": "alias"}
    pairs: ClassVar = {"pair": ("key", "value")}
    loops: ClassVar = {"for_statement": "right", "for_in_clause": "right"}
    spreads = frozenset({"list_splat", "dictionary_splat"})
    throws = frozenset({"raise_statement"})
    literals: ClassVar = {
        **dict.fromkeys(("string", "concatenated_string"), Term(t.TEXT)),
        **dict.fromkeys(("integer", "float"), Term(t.NUMBER)),
        **dict.fromkeys(("true", "false", "not_operator", "comparison_operator"), Term(t.BOOLEAN)),
        **dict.fromkeys(("list", "list_comprehension"), Term(t.LIST)),
        **dict.fromkeys(("dictionary", "dictionary_comprehension"), Term(t.MAP)),
        **dict.fromkeys(("set", "set_comprehension", "generator_expression"), Term(t.ITERABLE)),
        "tuple": Term(t.TUPLE),
        "none": Term(t.NOTHING),
        "lambda": Term(t.FUNCTION),
    }
    plain_types: ClassVar = {name: sort for sort, names in _SORTS.items() for name in names.split()}
    has_truthiness = True
    has_block_scope = False
    passes_receivers = True
    starts_unawaited = False
    empty_bases = frozenset({"object", "ABC", "Generic", "Protocol"})
    constructors = ("__init__", "__new__")
    effects: ClassVar = {
        d.FILES: r"(io\.|codecs\.|gzip\.|tarfile\.|aiofiles\.)?open|(shutil|tempfile|glob)\.\w+|zipfile\.ZipFile"
        r"|os\.(open|remove|unlink|rename|replace|mkdir|makedirs|rmdir|listdir|scandir|walk|l?stat|chmod|chown|symlink)"
        r"|os\.path\.(exists|isfile|isdir|getsize|getmtime)",
        d.NETWORK: r"(requests|httpx|aiohttp|urllib3)\.(\w+\.)*(get|post|put|patch|delete|head|request|stream|send)"
        r"|urllib\.request\.url(open|retrieve)|http\.client\.HTTPS?Connection|(smtplib|ftplib|imaplib)\.[A-Z]+[4_]?\w*"
        r"|socket\.(socket|create_connection|getaddrinfo|gethostby\w+)|asyncio\.open_connection"
        r"|boto3\.(client|resource)|grpc\.\w*channel|websockets\.connect",
        d.DATABASE: r"(sqlite3|psycopg2?|pymysql|MySQLdb|asyncpg|aiosqlite|duckdb)\.connect|pymongo\.MongoClient"
        r"|redis\.(Strict)?Redis.*|sqlalchemy\..*\.(execute|query|commit|add|delete|scalars?)"
        r"|django\.db\.(connection\.cursor|transaction\.atomic|models\.Model\.(save|delete|objects\..*))",
        d.PROCESSES: r"subprocess\.(run|call|check_\w+|Popen|get\w*output)|asyncio\.create_subprocess_\w+"
        r"|os\.(system|popen|fork|kill|exec\w+|spawn\w+)|multiprocessing\.(Process|Pool)|sys\.exit",
        d.ENVIRONMENT: r"os\.(environb?|getenv|putenv|unsetenv|path\.expandvars)|dotenv\.load_dotenv",
    }
    effects_by_name: ClassVar = {
        d.FILES: r".*\.((read|write)_(text|bytes)|unlink|mkdir|rmdir|touch|iterdir|rglob)",
        d.DATABASE: r".*\.(executemany|executescript|fetch(one|all|many)|objects\.\w+)"
        r"|(.*\.)?_?(c|cur|cursor|conn|connection|db|session)(\(\))?\.(execute|commit)",
        d.NETWORK: r"(.*\.)?_?(session|client|http)\.(post|put|patch|request)",
    }

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        found, declaration = super().shape(name, symbol), self.declaration(name)
        around = declaration.parent
        marks = [text_of(each) for each in around.children if each.type == "decorator"] if around else []
        names = [mark.partition("(")[0].lstrip("@").rpartition(".")[2] for mark in marks]
        found = replace(found, wrappers=tuple(each for each in names if not _KEEP_THE_SIGNATURE.fullmatch(each)))
        if declaration.type == "class_definition":
            heading = " ".join([*marks, symbol.signature])
            is_record = bool(_RECORD.search(heading)) and not re.search(r"kw_only|init=False", heading)
            return replace(found, is_record=is_record, is_abstract=bool(re.search(r"\bProtocol\b", symbol.signature)))
        if found.parameters is None:
            value = field(declaration, "right")
            is_bare_field = bool(re.match(r"[\w.]*\b[fF]ield\((?![^)]*(default|factory|init=))", text_of(value)))
            return replace(found, is_optional=bool(value) and not is_bare_field)
        takes_receiver = symbol.kind in ("method", "property") and "staticmethod" not in names
        has_own = takes_receiver and found.parameters and found.parameters[0].passing != s.REST
        return replace(
            found,
            parameters=None if symbol.kind == "property" else found.parameters[bool(has_own) :],
            takes_receiver=takes_receiver and "classmethod" not in names and symbol.name != "__new__",
            is_static=False,
            is_abstract="abstractmethod" in names,
            is_async=found.is_async and not re.search(r"\byield\b", text_of(declaration)),
        )

    def declaration(self, name: Node) -> Node:
        return self.mention(name).parent or name

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        nodes = children(listed)
        passing = s.POSITIONAL if any(each.type == "positional_separator" for each in nodes) else s.EITHER
        for each in nodes:
            name, type_ = re.split(r"[:=\s]", text_of(each))[0], self.type_text(field(each, "type"))
            if name.strip("*/"):
                way = s.KEYWORD_REST if name.startswith("**") else s.REST if name[0] == "*" else passing
                yield s.Parameter(name.lstrip("*"), type_, bool(field(each, "value")), way)
            passing = s.EITHER if name == "/" else s.KEYWORD if name.startswith("*") else passing

    def visibility(self, declaration: Node, symbol: Symbol) -> str:
        is_hidden = symbol.name.startswith("_") and not symbol.name.endswith("__")
        return s.PRIVATE if is_hidden or (symbol.flags & facts.UNBOUND and symbol.kind == "function") else s.PUBLIC

    def type(self, written: str) -> Type:
        options = list(t.split(written.strip("\"'"), "|"))
        if len(options) > 1:
            return tuple(term for each in options for term in self.type(each))
        name, arguments = t.generic(options[0], "[")
        if name in ("Optional", "Union"):
            return self.type("|".join([*arguments, *["None"] * (name == "Optional")]))
        if name in ("Annotated", "ClassVar", "Final", "Required", "NotRequired"):
            return self.type(arguments[0] if arguments else "")
        if name == "Literal":
            return tuple(Term(t.TEXT if each[:1] in "\"'" else t.ANY) for each in arguments)
        sort = self.plain_types.get(name, t.NAMED if name.isidentifier() else t.ANY)
        return (Term(sort, name, self.type(arguments[0]) if arguments and sort in (t.LIST, t.ITERABLE) else ()),)

    def has_member(self, term: Term, name: str) -> bool:
        if term.sort == t.NUMBER:
            return hasattr(0, name) or hasattr(0.0, name)
        return term.sort not in _CLASSES or hasattr(_CLASSES[term.sort], name)

    def may_inherit(self, outside_base: str, name: str) -> bool:
        package, last = outside_base.partition(".")[0], outside_base.rpartition(".")[2]
        if last in self.empty_bases:
            return hasattr(object, name)
        is_standard = package in (last, "typing", "collections", "io")
        known = (getattr(module, last, None) for module in (builtins, collections.abc, collections, io))
        base = next(filter(None, known), None) if is_standard else None
        return base is None or hasattr(base, name)

    def is_guarded(self, name: Node) -> bool:
        for around in ancestors(name):
            if around.type == "try_statement" and {"ImportError", "AttributeError"} & set(self.caught(around)):
                return True
            if around.type == "if_statement" and re.search(
                rf"hasattr\(.*[\"']{re.escape(text_of(name))}[\"']", text_of(field(around, "condition"))
            ):
                return True
        return False

    def expects_failure(self, node: Node) -> bool:
        heads = (text_of(each.named_children[0]) for each in ancestors(node) if each.type == "with_statement")
        return any(re.search(r"[rR]aises\w*\((TypeError|AttributeError|ImportError)", each) for each in heads)

    def caught(self, statement: Node) -> Iterator[str]:
        for clause in statement.children:
            if clause.type == "except_clause" and not re.search(r"(?m)^\s*raise\s*$", text_of(clause)):
                names = re.findall(r"\b[A-Z]\w*", text_of(clause).partition(":")[0])
                yield from [d.EVERYTHING] if not names or {"Exception", "BaseException"} & set(names) else names

    def error_bases(self, name: str) -> list[str]:
        return [each.__name__ for each in getattr(getattr(builtins, name, None), "__mro__", ())]
