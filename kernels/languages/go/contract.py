"""Go's declarations, types, errors and effects, for contracts."""

import re
from collections.abc import Iterator
from typing import ClassVar

from tree_sitter import Node

from ...contracts import dialect as d
from ...contracts import shapes as s
from ...contracts import terms as t
from ...contracts.dialect import ancestors, children, field
from ...contracts.terms import Term, Type
from ...extraction.nodes import text_of
from ...links import Symbol
from .terms import PREDECLARED_TYPES

_READER, _WRITER, _CLOSER = {"Read": (1, 2)}, {"Write": (1, 2)}, {"Close": (0, 1)}
STANDARD_INTERFACES = {
    "error": {"Error": (0, 1)},
    "fmt.Stringer": {"String": (0, 1)},
    "io.Reader": _READER,
    "io.Writer": _WRITER,
    "io.Closer": _CLOSER,
    "io.ReadCloser": _READER | _CLOSER,
    "io.WriteCloser": _WRITER | _CLOSER,
    "io.ReadWriter": _READER | _WRITER,
    "io.ReadWriteCloser": _READER | _WRITER | _CLOSER,
    "io.ReaderFrom": {"ReadFrom": (1, 2)},
    "io.WriterTo": {"WriteTo": (1, 2)},
    "context.Context": {"Deadline": (0, 2), "Done": (0, 1), "Err": (0, 1), "Value": (1, 1)},
    "encoding.TextMarshaler": {"MarshalText": (0, 2)},
    "encoding.TextUnmarshaler": {"UnmarshalText": (1, 1)},
    "encoding/json.Marshaler": {"MarshalJSON": (0, 2)},
    "encoding/json.Unmarshaler": {"UnmarshalJSON": (1, 1)},
    "flag.Value": {"String": (0, 1), "Set": (1, 1)},
    "net/http.Handler": {"ServeHTTP": (2, 0)},
    "net/http.ResponseWriter": _WRITER | {"Header": (0, 1), "WriteHeader": (1, 0)},
    "net/http.RoundTripper": {"RoundTrip": (1, 2)},
    "net/http.Flusher": {"Flush": (0, 0)},
    "net/http.Hijacker": {"Hijack": (0, 3)},
    "net/http.Pusher": {"Push": (2, 1)},
    "sort.Interface": {"Len": (0, 1), "Less": (2, 1), "Swap": (2, 0)},
}
_STANDARD_PARAMETERS = {
    r"sort\.(Sort|Stable|IsSorted|Reverse)": ("sort.Interface",),
    r"fmt\.Fprint\w*|io\.WriteString|(bufio|compress/gzip|encoding/\w+)\.New(Writer|Encoder)": ("io.Writer",),
    r"io\.ReadAll|(bufio|compress/gzip|encoding/\w+)\.New(Reader|Scanner|Decoder)": ("io.Reader",),
    r"io\.Copy\w*": ("io.Writer", "io.Reader"),
    r"net/http/httptest\.New\w*Server": ("net/http.Handler",),
    r"net/http\.(Handle|ListenAndServe|Serve|StripPrefix)": ("", "net/http.Handler"),
    r"net/http\.(\w+\.ServeHTTP|Error|Redirect)": ("net/http.ResponseWriter",),
}
_SYNONYMS = {"byte": "uint8", "rune": "int32"}
_NAMES_AN_ERROR = re.compile(r"[Ee]rr[A-Z]\w*|\w+Error|EOF")


class Syntax(d.Dialect):
    functions = frozenset({"function_declaration", "method_declaration", "func_literal"})
    members: ClassVar = {"selector_expression": ("operand", "field"), "qualified_type": ("package", "name")}
    assignments: ClassVar = {
        "short_var_declaration": ("left", "right"),
        "assignment_statement": ("left", "right"),
        "var_spec": ("name", "value"),
    }
    declarations = frozenset({"short_var_declaration", "var_spec"})
    binders: ClassVar = {"range_clause": "left", "type_switch_statement": "alias"}
    pairs: ClassVar = {"keyed_element": ("key", "value")}
    loops: ClassVar = {"range_clause": "right"}
    spreads = frozenset({"variadic_argument"})
    literals: ClassVar = {
        **dict.fromkeys(("interpreted_string_literal", "raw_string_literal"), Term(t.TEXT)),
        **dict.fromkeys(("int_literal", "float_literal", "rune_literal"), Term(t.NUMBER)),
        **dict.fromkeys(("true", "false"), Term(t.BOOLEAN)),
        "nil": Term(t.NOTHING),
        "func_literal": Term(t.FUNCTION),
    }
    plain_types: ClassVar = dict.fromkeys(PREDECLARED_TYPES, t.NUMBER) | {
        "any": t.ANY,
        "comparable": t.ANY,
        "bool": t.BOOLEAN,
        "string": t.TEXT,
        "error": t.OUTSIDE,
    }
    standard_interfaces = STANDARD_INTERFACES
    standard_parameters = _STANDARD_PARAMETERS
    is_exact = True
    converts = False
    passes_receivers = True
    is_structural = True
    effects: ClassVar = {
        d.FILES: r"(os|io/ioutil)\.(Open\w*|Create\w*|Read(File|Dir)|WriteFile|Remove\w*|Rename|Mkdir\w*|L?[sS]tat"
        r"|Chmod|Temp(File|Dir))|path/filepath\.(Walk\w*|Glob)",
        d.NETWORK: r"net/http\.(\w*Client\.)?(Get|Post\w*|Head|Do|ListenAndServe\w*)|(net|crypto/tls)\.(Dial|Listen)\w*"
        r"|net\.Lookup\w+|net/smtp\.SendMail|google\.golang\.org/grpc\.(Dial\w*|NewClient)",
        d.DATABASE: r"(database/sql|gorm\.io/gorm|github\.com/(jmoiron/sqlx|jackc/pgx|redis/go-redis)[\w/]*)"
        r"\.(Open|Connect|(DB|Tx|Conn|Stmt|Pool|Client)\.\w+)",
        d.PROCESSES: r"os/exec\.Command\w*|os\.(StartProcess|Exit)|syscall\.(Exec|Kill|ForkExec)",
        d.ENVIRONMENT: r"os\.(Getenv|LookupEnv|Setenv|Unsetenv|Environ|ExpandEnv)",
    }
    effects_by_name: ClassVar = {d.DATABASE: r"(.*\.)?(db|tx|conn)\.(Query|Exec|Prepare)\w*"}

    def shape(self, name: Node, symbol: Symbol) -> s.Shape:
        declaration = self.declaration(name)
        listed = field(declaration, "parameters")
        return s.Shape(
            tuple(self.parameters(listed)) if listed else None,
            () if symbol.kind in ("struct", "interface") else self.results_of(declaration),
            s.PUBLIC if symbol.name[:1].isupper() else s.PACKAGE,
            takes_receiver=symbol.kind == "method",
            needs_pointer="*" in text_of(field(declaration, "receiver")),
            is_abstract=declaration.type == "method_elem" or symbol.kind == "interface",
            is_record=symbol.kind == "struct",
        )

    def results_of(self, function: Node) -> tuple[str, ...]:
        result = field(function, "result", "type")
        if result and result.type == "parameter_list":
            return tuple(each.type for each in self.parameters(result))
        return (self.type_text(result),) if result else ()

    def parameters(self, listed: Node) -> Iterator[s.Parameter]:
        for each in children(listed):
            passing = s.REST if each.type.startswith("variadic") else s.POSITIONAL
            for name in each.children_by_field_name("name") or [None]:
                yield s.Parameter(text_of(name), self.type_text(field(each, "type")), passing=passing)

    def type(self, written: str) -> Type:
        is_pointer, written = written.startswith("*"), written.lstrip("*")
        if sequence := re.match(r"\[[^\]]*\]", written):
            return (Term(t.LIST, element=self.type(written[sequence.end() :]), is_pointer=is_pointer),)
        for opening, sort in (("map[", t.MAP), ("func(", t.FUNCTION), ("struct", t.OBJECT), ("chan ", t.ITERABLE)):
            if written.startswith(opening):
                return (Term(sort, is_pointer=is_pointer),)
        if embedded := re.fullmatch(r"interface ?\{([\w.; ]+)\}", written):
            parts = tuple(term for each in re.findall(r"[\w.]+", embedded[1]) for term in self.type(each))
            return (Term(t.ALL, element=parts),)
        name = t.generic(written, "[")[0]
        sort = self.plain_types.get(name, t.NAMED if name.isidentifier() else t.ANY)
        return (Term(sort, _SYNONYMS.get(name, name), is_pointer=is_pointer),)

    def has_member(self, term: Term, name: str) -> bool:
        return term.sort == t.OBJECT

    def may_inherit(self, outside_base: str, name: str) -> bool:
        """Another package's unexported members are out of reach."""
        return name[:1].isupper() and name in STANDARD_INTERFACES.get(outside_base, [name])

    def raised(self, node: Node) -> str | None:
        """A panic, or an error that is made or named in a `return`."""
        callee = text_of(field(node, "function")) if node.type == "call_expression" else ""
        if callee == "panic":
            return callee
        is_named = node.type.endswith("identifier") and _NAMES_AN_ERROR.fullmatch(text_of(node))
        is_made = callee in ("errors.New", "fmt.Errorf")
        if (is_named or is_made) and any(each.type == "return_statement" for each in ancestors(node)):
            return "error" if is_made else None if self.call_of(node) else text_of(node)
        return None
