"""Inputs, sinks and cleaners of C and C++."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

CATALOGUE = Catalogue(
    inputs={c.COMMAND_LINE: r"argv|optarg"},
    sinks=[
        Sink(c.SHELL, r"(std::)?system|popen"),
        Sink(c.SHELL, r"exec[lv]p?e?", (c.EVERY,), doubt=c.NO_SHELL),
        Sink(c.SQL, r"sqlite3_(exec|prepare(_v[23])?)|mysql_(real_)?query|PQexec", (1,)),
        Sink(c.PATH, r"(std::)?(fopen|remove)|open|unlink|mkdir|opendir"),
    ],
    cleaners={r"(std::)?(ato[ilf]|strto(u?l+|d)|sto[ild]|strlen)": c.KINDS, r"basename": frozenset({c.PATH})},
)
