"""Inputs, sinks and cleaners of Java."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

CATALOGUE = Catalogue(
    inputs={
        c.REQUEST: r"(.*\.HttpServletRequest|req|request)\.get(Parameter\w*|Headers?|Cookies|QueryString|InputStream"
        r"|Reader|PathInfo|RequestURI|Parts?)",
        c.COMMAND_LINE: r"System\.in",
    },
    sinks=[
        Sink(c.SHELL, r"java\.lang\.Runtime\.exec|.*getRuntime\(\)\.exec"),
        Sink(c.SHELL, r"ProcessBuilder", (c.EVERY,), only_with=r'"(-c|/[cC])"'),
        Sink(c.SHELL, r"ProcessBuilder", (c.EVERY,), doubt=c.NO_SHELL),
        Sink(c.CODE, r".*\.(ScriptEngine\.eval|parseExpression)"),
        Sink(c.DESERIALISATION, r"(java\.\w+\.)?(ObjectInputStream|XMLDecoder)|.*\.fromXML"),
        Sink(
            c.SQL,
            r"java\.sql\.Statement\.(execute|addBatch)|.*\.(execute(Query|Update)|prepare(Statement|Call)"
            r"|create(Native|SQL)?Query|[jJ]dbc(Template)?\.(query\w*|update|execute))",
        ),
        Sink(c.PATH, r"(java\.io\.)?(File(Reader|Writer|(In|Out)putStream)|RandomAccessFile)"),
        Sink(c.PATH, r"(java\.nio\.file\.)?Files\.(copy|move)", (1,)),
        Sink(c.PATH, r"(java\.nio\.file\.)?Files\.(read\w+|write\w*|new\w+|delete\w*|lines|list|create\w+)"),
        Sink(c.PATH, r"java\.io\.File\.(delete|mkdirs?|createNewFile|list\w*)", (c.RECEIVER,)),
    ],
    cleaners={
        r"(Integer|Long|Double|Boolean)\.(parse\w+|valueOf)|UUID\.fromString|.*\.(length|size|equals)": c.KINDS,
        r".*\.getFileName|FilenameUtils\.getName": frozenset({c.PATH}),
    },
    lookups=r"[\w.]+\.get(?<!Paths\.get)",
    harmless_parameters=r"\b(int|long|double|boolean|Integer|Long|Boolean|UUID|Model|\w*Response|Principal) \w+$",
)
