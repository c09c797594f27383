"""Where one file calls a URL, or names a table or a topic. It is read from the source only when a query needs it."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from ..extraction.grammars import parse
from ..extraction.nodes import subtree, text_of
from ..routing import ANY
from .strings import CALLS, STRINGS, Call, Strings, unwrapped
from .terms import DEFINES, HTTP, NAMED, PUBLISHES, READS, SUBSCRIBES, TABLE, TOPIC, WRITES, Wire
from .urls import HOLE, METHODS

_VERB = re.compile(rf"({'|'.join(METHODS)})(?:_?json|Form|For(?:Object|Entity|Location))?", re.IGNORECASE)
_TAKES_A_METHOD = frozenset({"request", "Request", "stream", "NewRequest", "NewRequestWithContext", "exchange", "open"})
_FETCHES = frozenset({"fetch", "$fetch", "ofetch", "axios", "ky", "got", "urlopen", "useFetch", "useSWR"})
_BUILDS = frozenset({"uri", "url", "newBuilder"})
_CLIENT = re.compile(
    r"requests|http|axios|urllib|client|session|api(?![a-z])|rest|reqwest|ureq|superagent|\b(ky|got)\b",
    re.IGNORECASE,
)
_SERVER = re.compile(
    r"router|express|\bapp\b|fastify|fastapi|blueprint|flask|\bgroup\(|test_?client|mock", re.IGNORECASE
)
_PUBLISH = re.compile(
    r"(basic_?)?publish(_?(async|message|sync))?|produce|send_?to_?queue|convertAndSend", re.IGNORECASE
)
_SEND = re.compile(r"send(_and_wait|_?messages?)?|emit|WriteMessages|xadd", re.IGNORECASE)
_SUBSCRIBE = re.compile(
    r"(queue|chan|p)?subscribe(_?(topics|sync))?|basic_?consume|consume(partition)?|(aio)?kafkaconsumer", re.IGNORECASE
)
_BROKER = re.compile(r"producer|kafka|broker|\bbus\b|queue|publisher|redis|nats", re.IGNORECASE)
_TOPIC_OPTIONS = ("topic", "topics", "Topic", "routing_key", "queue", "channel", "subject")
_LISTENER = re.compile(r"(Kafka|Rabbit|Jms)Listener")
_LISTS = frozenset({"list", "tuple", "array", "composite_literal", "literal_value", "element_value_array_initializer"})
_SQL_START = re.compile(r"""\w?["'`#]+\s*(select|insert|update|delete|with|create|alter|drop)\s""", re.IGNORECASE)
_SQL = re.compile(
    r"\s*(select\b.*\bfrom|insert\s.*into|update\s+\S+\s+set|delete\s+from|with\s.*\bselect"
    r"|(create|alter|drop)\s+table)\s",
    re.IGNORECASE | re.DOTALL,
)
_SQL_SIGN = re.compile(r"SELECT|INSERT|UPDATE|DELETE|TABLE|[*=(?]|\bwhere\b|select \w+(, ?\w+)* from \w+ *;?$")
_SQL_TABLE = re.compile(
    r"""\b(delete\s+from|from|join|into|(?<!do )(?<!for )(?<!key )update|table(?:\s+if(?:\s+not)?\s+exists)?)\s+"""
    rf"""(?:\\?["`]?\w+\\?["`]?\.)?\\?["`]?([a-z_]\w*|{NAMED}\w+{NAMED})(?![\w.{HOLE}{NAMED}])""",
    re.IGNORECASE,
)
_MAPPED_TABLE = re.compile(
    rb"""(?:__tablename__|\bdb_table|\btableName|\btable_name)\s*[=:]\s*["'](\w+)["']|@Table\(\s*name\s*=\s*"(\w+)\""""
    rb"""|(?:@Entity|\b(?:pg|mysql|sqlite)Table|\bsa\.Table|\bcreate_table)\(\s*["'](\w+)["']"""
    rb"""|TableName\(\) string \{\s*return "(\w+)\""""
)


def wires_of(source: bytes, grammar: str, kind: str) -> list[Wire]:
    found = list(_mapped_tables(source)) if kind == TABLE else []
    nodes = list(subtree(parse(source, grammar).root_node))
    strings = Strings(nodes)
    reader = {HTTP: _http, TABLE: _sql, TOPIC: _topics}[kind]
    return found + [wire for node in nodes for wire in reader(node, strings)]


def _wire(kind: str, role: str, name: str, at: Node, client: str = "") -> Wire:
    return Wire(kind, role, name, at.start_point.row + 1, at.start_byte, client)


def _http(node: Node, strings: Strings) -> Iterator[Wire]:
    if node.type not in CALLS or (node.parent and node.parent.type == "decorator"):
        return
    call = Call(node)
    verb = _VERB.fullmatch(call.name)
    if not (verb or call.name in _TAKES_A_METHOD or call.name in _FETCHES or call.name in _BUILDS):
        return
    arguments, receiver = call.arguments, text_of(call.receiver)
    made = strings.held(call.receiver) if call.receiver else None
    maker = Call(made) if made and (made := unwrapped(made)).type in CALLS else None
    spelled = f"{receiver} {text_of(maker.receiver)}.{maker.name}(" if maker else receiver
    if _SERVER.search(spelled) or any(
        re.search("function|func_literal|lambda|closure", each.type) for each in arguments[1:2]
    ):
        return
    method = verb[1].upper() if verb else _method(call, strings)
    if call.name in _TAKES_A_METHOD:
        arguments = [each for each in arguments if not _method_in(each, strings)][call.name.endswith("Context") :]
    if (url := call.option("url") or next(iter(arguments), None)) is None:
        return
    text = strings.value(url)
    is_client = _CLIENT.search(spelled) or call.name in _FETCHES or text.startswith(("http://", "https://"))
    if not is_client and not (call.name == "open" and method != ANY):
        return
    base = maker and maker.option("base_url", "baseURL", "prefixUrl", "baseUrl")
    if base and "://" not in text:
        text = f"{strings.value(base)}/{text}"
    elif text.startswith("/") and call.name not in ("fetch", "axios") and not (maker and maker.name == "create"):
        text = HOLE + text
    yield _wire(HTTP, method, text, call.name_node, f"{receiver}.{call.name}".lstrip(".")[-60:])


def _method(call: Call, strings: Strings) -> str:
    if call.name in _BUILDS:
        chain = call.node
        while chain.parent and chain.parent.type == "method_invocation":
            chain = chain.parent
        named = re.search(rf'\.(?:method\(")?({"|".join(METHODS)})[("]', text_of(chain), re.IGNORECASE)
        return named[1].upper() if named else "GET"
    if given := call.option("method"):
        return _method_in(given, strings) or ANY
    if call.name in _TAKES_A_METHOD:
        return next(filter(None, (_method_in(each, strings) for each in call.arguments[:2])), ANY)
    # Options that are not written out may hold any method.
    is_plain = all(each.type == "object" and "..." not in text_of(each) for each in call.arguments[1:])
    return "GET" if is_plain and not call.option("data") else ANY


def _method_in(node: Node, strings: Strings) -> str:
    name = strings.value(node).strip(NAMED).upper().removeprefix("METHOD")
    return name if name in METHODS else ANY if not name else ""


def _mapped_tables(source: bytes) -> Iterator[Wire]:
    for found in _MAPPED_TABLE.finditer(source):
        name = found[found.lastindex or 0].decode().lower()
        yield Wire(TABLE, DEFINES, name, source.count(b"\n", 0, found.start()) + 1, found.start())


def _sql(node: Node, strings: Strings) -> Iterator[Wire]:
    if node.type not in STRINGS or not _SQL_START.match(text_of(node)):
        return
    whole = node
    while whole.parent and whole.parent.type in ("concatenated_string", "binary_operator", "binary_expression"):
        whole = whole.parent
    if next(each for each in subtree(whole) if each.type in STRINGS) != node:
        return
    # A string that is a statement by itself is a docstring.
    if whole.parent and whole.parent.type in ("expression_statement", "block", "module"):
        return
    text = strings.value(whole)
    if _SQL.match(text) and _SQL_SIGN.search(text):
        temporary = {name.lower() for name in re.findall(r"(\w+)\s+as\s*\(", text, re.IGNORECASE)}
        for word, name in dict.fromkeys(
            _SQL_TABLE.findall(re.sub(r"(?i)\b(extract|substring|trim)\s*\([^()]*\)", "", text))
        ):
            role = (
                READS if word.lower() in ("from", "join") else DEFINES if word.lower().startswith("table") else WRITES
            )
            if name.lower() not in temporary:
                yield _wire(TABLE, role, name, node)


def _topics(node: Node, strings: Strings) -> Iterator[Wire]:
    if node.type == "annotation" and _LISTENER.fullmatch(text_of(node.child_by_field_name("name"))):
        for each in subtree(node):
            if each.type == "element_value_pair" and text_of(each.named_children[0]) in (
                "topics",
                "queues",
                "destination",
            ):
                yield from (_wire(TOPIC, SUBSCRIBES, name, node) for name in _names(each.named_children[-1], strings))
    if node.type not in CALLS:
        return
    call = Call(node)
    option = call.option(*_TOPIC_OPTIONS)
    is_decorator = node.parent is not None and node.parent.type == "decorator"
    if _PUBLISH.fullmatch(call.name) or (
        _SEND.fullmatch(call.name) and (option or _BROKER.search(text_of(call.receiver)))
    ):
        role = PUBLISHES
    elif (
        _SUBSCRIBE.fullmatch(call.name)
        or (call.name == "subscriber" and is_decorator)
        or (call.name == "NewReader" and option)
    ):
        role = SUBSCRIBES
    else:
        return
    # Go passes a context first, and RabbitMQ an exchange that is often empty.
    given = [each for each in call.arguments if text_of(each) not in ("ctx", '""', "''", "context.Background()")]
    for each in [option] if option else given[:1]:
        yield from (_wire(TOPIC, role, name, call.name_node) for name in _names(each, strings))


def _names(node: Node, strings: Strings) -> Iterator[str]:
    node = unwrapped(node)
    if node.type in _LISTS:
        for each in (node.child_by_field_name("body") or node).named_children:
            yield from _names(each, strings)
    elif node.type in CALLS and Call(node).name in ("of", "asList", "singletonList", "singleton", "ProducerRecord"):
        for each in Call(node).arguments:
            yield from _names(each, strings)
    elif HOLE not in (name := strings.value(node)) and name:
        yield name
