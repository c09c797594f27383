"""Inputs, sinks and cleaners of Python."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

_SPAWNS = r"subprocess\.(run|call|check_call|check_output|Popen)"
_ON_A_PATH = r"(read|write)_(text|bytes)|unlink|mkdir|rmdir|touch|iterdir|r?glob"

CATALOGUE = Catalogue(
    inputs={
        c.REQUEST: r"(.*\.)?request\.(args|form|values|files|json|get_json|get_data|data|stream|cookies|headers|GET"
        r"|POST|FILES|COOKIES|META|body|query(_params|_string)?|(path|view)_(params|args)|match_info|(full_)?path"
        r"|url)(\..*)?"
        r"|self\.get_(body_|query_)?arguments?|.*\.recv(from)?",
        c.COMMAND_LINE: r"sys\.(argv|stdin)(\..*)?|input|.*\.parse_(known_)?args",
    },
    sinks=[
        Sink(c.SHELL, r"os\.(system|popen)|subprocess\.get\w*output|asyncio\.create_subprocess_shell", (0, "cmd")),
        Sink(c.SHELL, _SPAWNS, (0, "args"), only_with=r"""shell\s*=\s*(?!\s|False)|["']-c["']"""),
        Sink(c.SHELL, _SPAWNS, (0, "args"), doubt=c.NO_SHELL),
        Sink(c.SHELL, r"os\.(exec|spawn)\w+|asyncio\.create_subprocess_exec", (c.EVERY,), doubt=c.NO_SHELL),
        Sink(c.CODE, r"eval|exec|(flask\.)?render_template_string"),
        Sink(c.DESERIALISATION, r"(c?[pP]ickle|dill|cloudpickle|marshal)\.(loads?|Unpickler)|jsonpickle\.decode"),
        Sink(c.DESERIALISATION, r"yaml\.(unsafe_)?load(_all)?", (0, "stream"), never_with=r"(Safe|Base)Loader"),
        Sink(c.DESERIALISATION, r"joblib\.load|pandas\.read_pickle|shelve\.open"),
        Sink(
            c.SQL,
            r".*\.(execute(many|script)|objects\.raw|exec_driver_sql)|sqlalchemy\.(\w+\.)*text|.*\bRawSQL"
            r"|pandas\.read_sql\w*|(.*[._])?(c|cur|cursor|con|conn|connection|db|engine)(\(\))?\.execute",
            (0, "sql", "query"),
            never_with=r"^\w+\(\s*(select|insert|update|delete)\(",
        ),
        Sink(
            c.PATH,
            r"(io\.|codecs\.|gzip\.|tarfile\.|aiofiles\.|os\.)?open|zipfile\.ZipFile|glob\.i?glob|shutil\.rmtree"
            r"|os\.(remove|unlink|mkdir|makedirs|rmdir|listdir|scandir|walk|chmod|chown)|(flask\.)?send_file"
            r"|(starlette|fastapi)\.[\w.]*FileResponse",
            (0, "file", "path", "filename"),
        ),
        Sink(c.PATH, r"shutil\.(copy\w*|move)|os\.(rename|replace|symlink|link)", (0, 1, "src", "dst")),
        Sink(c.PATH, rf".*\.({_ON_A_PATH})", (c.RECEIVER,)),
        Sink(c.PATH, r".*\.save", only_with=r"^save\(\s*(os\.path\.join\(|f?[\"']|\w*(path|filename)\s*\))"),
    ],
    cleaners={
        r"int|float|bool|len|hash|isinstance|uuid\.UUID|decimal\.Decimal|.*\.(hexdigest|(starts|ends)with)"
        # What a model's manager returns was stored, and is no longer this request's.
        r"|.*\.objects\.\w+|(.*\.)?get_(object|list)_or_404|(.*\.)?slugify": c.KINDS,
        r"(shlex|pipes)\.(quote|join)": frozenset({c.SHELL}),
        r"(.*\.)?(secure_filename|safe_join|basename|get_valid_filename)|(io\.)?(Bytes|String)IO": frozenset({c.PATH}),
        r"psycopg2?\.sql\.(Identifier|Literal)|.*\.quote_name": frozenset({c.SQL}),
    },
    lookups=r"[\w.]+\.(get|pop)",
    harmless_parameters=r"\b(Depends|Security)\(|:\s*(int|float|bool|(uuid\.)?UUID|Response|BackgroundTasks)\b",
    harmless_members=r"(.*\.)?request\.(user|session|method|app|state)(\..*)?",
)
