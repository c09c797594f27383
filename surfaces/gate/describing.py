"""Records under which account, on which machine and with which model an agent works."""

import os
import pwd

from ...events.agents import AgentDescribed, description_stream
from ...events.log import Log

CHARACTERS_MAX = 100


def describe(log: Log, agent: str, host: str = "", model: str = "") -> None:
    """It appends only a change. Most hooks name no model, so the last one named stands."""
    last = log.last(description_stream(agent))
    known = event if last and isinstance(event := last.event, AgentDescribed) else AgentDescribed("", "")
    said = (_account(), os.uname().nodename, host or known.host, model or known.model)
    described = AgentDescribed(*(each[:CHARACTERS_MAX].encode(errors="replace").decode() for each in said))
    if described != known:
        log.append([(description_stream(agent), described)], actor=agent)


def _account() -> str:
    """From the process, since an agent can set $USER. In a container an account may have no name."""
    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        return f"uid {os.getuid()}"
