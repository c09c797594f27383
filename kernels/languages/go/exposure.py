"""Inputs, sinks and cleaners of Go."""

from ...exposure import catalogue as c
from ...exposure.catalogue import Catalogue, Sink

_SPAWNS = r"os/exec\.Command(Context)?"
_DATABASE = r"(database/sql\.(DB|Tx|Conn)|(.*\.)?(?i:db|tx|conn))\."

CATALOGUE = Catalogue(
    inputs={
        c.REQUEST: r"(r|req|request|\w+\.Request)\.(URL|Body|Header|(Post|Multipart)?Form(Value|File)?"
        r"|PathValue|Cookie)(\..*)?"
        r"|github\.com/gin-gonic/gin\.Context\.(Param|(Default|Get)?(Query|PostForm)|GetHeader|FormFile)"
        r"|mux\.Vars|chi\.URLParam",
        c.COMMAND_LINE: r"os\.(Args|Stdin)|flag\.Args?",
    },
    sinks=[
        Sink(c.SHELL, _SPAWNS, (c.EVERY,), only_with=r'"(-c|/[cC])"'),
        Sink(c.SHELL, _SPAWNS, (c.EVERY,), doubt=c.NO_SHELL),
        Sink(c.DESERIALISATION, r"encoding/gob\.NewDecoder"),
        Sink(c.SQL, rf"{_DATABASE}(Query(Row)?|Exec|Prepare|Raw)"),
        Sink(c.SQL, rf"{_DATABASE}(Query(Row)?|Exec|Prepare)Context", (1,)),
        Sink(c.PATH, r"(os|io/ioutil)\.(Open(File)?|Create|Read(File|Dir)|WriteFile|Remove(All)?|Mkdir(All)?)"),
        Sink(c.PATH, r"os\.(Rename|Symlink)", (0, 1)),
        Sink(c.PATH, r"net/http\.ServeFile", (2,)),
        Sink(c.PATH, r"github\.com/gin-gonic/gin\.Context\.File(Attachment)?"),
    ],
    cleaners={
        r"len|strconv\.(Atoi|Parse\w+)|hex\.EncodeToString|uuid\.Parse|.*\.Context": c.KINDS,
        r"(path/filepath|path)\.Base": frozenset({c.PATH}),
    },
    harmless_parameters=r"ResponseWriter",
)
