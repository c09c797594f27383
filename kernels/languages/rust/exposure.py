"""Inputs, sinks and cleaners of Rust."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

CATALOGUE = Catalogue(
    inputs={c.COMMAND_LINE: r"std\.(env\.args(_os)?|io\.stdin)"},
    sinks=[
        Sink(c.SHELL, r'.*\.arg\("-c"\)\.arg|(std|tokio)\.process\.Command\.new'),
        Sink(c.SHELL, r".*Command::new\(.*\.args?", doubt=c.NO_SHELL),
        Sink(
            c.SQL, r"sqlx\.(query(_as|_scalar)?|raw_sql)|diesel\.sql_query|(.*\.)?(db|conn|client)\.(execute|prepare)"
        ),
        Sink(c.PATH, r"(std|tokio)\.fs\.(copy|rename)", (0, 1)),
        Sink(c.PATH, r"(std|tokio)\.fs\.(read\w*|write|remove_\w+|create_dir\w*|File\.(open|create))|NamedFile::open"),
    ],
    cleaners={r".*\.(parse|len)": c.KINDS, r".*\.file_name": frozenset({c.PATH})},
    lookups=r"[\w.]+\.get",
    harmless_parameters=r"\b(State|Extension|Data)<|<([iu](8|16|32|64|size)|Uuid)>$",
)
