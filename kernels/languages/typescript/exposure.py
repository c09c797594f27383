"""Inputs, sinks and cleaners of TypeScript and JavaScript."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

_PROCESS = r"(node:)?child_process\."
_SPAWNS = rf"{_PROCESS}(spawn|execFile|fork)(Sync)?"
_FILES = r"(node:)?(fs|fs/promises|fs-extra)\.(promises\.)?"

CATALOGUE = Catalogue(
    inputs={
        c.REQUEST: r"(.*\.)?(req|request|ctx)\.(query|body|params|headers|cookies|files?|url|originalUrl|path)(\..*)?",
        c.COMMAND_LINE: r"process\.(argv|stdin)(\..*)?",
    },
    sinks=[
        Sink(c.SHELL, rf"{_PROCESS}exec(Sync)?|shelljs\.exec|exec(Async|Promise)"),
        Sink(c.SHELL, _SPAWNS, (0, 1), only_with=r"""shell\s*:\s*(?!\s|false)|["']-c["']"""),
        Sink(c.SHELL, _SPAWNS, (0, 1), doubt=c.NO_SHELL),
        Sink(c.CODE, r"eval|Function|(node:)?vm\.(runIn\w+|Script)"),
        Sink(c.DESERIALISATION, r".*\.unserialize|(node:)?v8\.deserialize"),
        Sink(
            c.SQL,
            r"(.*\.)?(db|database|pool|client|conn|connection|knex|sequelize|manager)\.(query|execute|raw)"
            r"|(.*\.)?db\.(all|get|run|each|exec|prepare)|.*\.(\$(query|execute)RawUnsafe|(where|orderBy|having)Raw)",
            # A tagged template passes its values as parameters.
            never_with=r"^[\w$]+(\(\s*\w+)?`",
        ),
        Sink(c.PATH, rf"{_FILES}(copyFile|cp|rename|symlink)(Sync)?", (0, 1)),
        Sink(c.PATH, rf"{_FILES}((read|write|append)File|readdir|open|unlink|rm|rmdir|mkdir|create\w+Stream)(Sync)?"),
        Sink(c.PATH, r"(res|response)\.(sendFile|download)", never_with=r"\broot\b"),
    ],
    cleaners={
        r"Number|Boolean|BigInt|(Number\.)?parse(Int|Float)|.*\.(test|includes|digest|(starts|ends)With)": c.KINDS,
        r"shell-(quote\.quote|escape)": frozenset({c.SHELL}),
        r".*\.basename|sanitize-filename": frozenset({c.PATH}),
        r".*\.escape(Id|Literal|Identifier)?": frozenset({c.SQL}),
    },
    lookups=r"[\w.]+\.get",
    harmless_parameters=r"^(res|response|reply|next)\b|@(Res|Next)\(|Parse(Int|UUID|Bool)Pipe",
    harmless_members=r"(req|request)\.(user|session|method|app)(\..*)?",
)
