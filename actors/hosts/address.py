"""The address of a Ray cluster's head."""

import ipaddress
import os
import re
import socket
from typing import NamedTuple

from ...errors import WakelineError

CONNECT_SECONDS = 5
_ADDRESS = re.compile(r"(?:(\w[\w.-]*)|\[([0-9a-f:]+)\]):([0-9]{1,5})", re.ASCII)
# The head speaks gRPC. This opens HTTP/2 with no settings, and a server replies with a frame of its own settings.
_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_SETTINGS_FRAME = re.compile(rb"...\x04", re.DOTALL)


class Route(NamedTuple):
    head: str
    """Its IP address and port. Ray would replace a name for this machine with an address of its own choice."""
    own_ip: str
    """This machine's, as the head sees it."""


def checked_address(text: str) -> str:
    """No message quotes a wrong one, since a URL may hold a token."""
    found = _ADDRESS.fullmatch(text.strip().lower())
    if not found or not 0 < int(found[3]) < 1 << 16:
        raise WakelineError("--address takes the HOST:PORT that `ray start --head` printed, as in 192.0.2.10:6379")
    return found[0]


def route_to(address: str) -> Route:
    """Ray itself would try a wrong address for minutes."""
    host, _, port = address.rpartition(":")
    try:
        with socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS) as connection:
            if os.environ.get("RAY_USE_TLS", "").lower() not in ("1", "true"):
                connection.sendall(_GREETING)
                if not _SETTINGS_FRAME.match(connection.recv(4, socket.MSG_WAITALL)):
                    raise WakelineError(not_a_head(address))
            head_ip = connection.getpeername()[0]
            return Route(f"[{head_ip}]:{port}" if ":" in head_ip else f"{head_ip}:{port}", connection.getsockname()[0])
    except (OSError, UnicodeError) as error:
        raise WakelineError(f"no Ray answers at {address}: {getattr(error, 'strerror', None) or error}") from error


def not_a_head(address: str) -> str:
    return f"what answers at {address} is not the head of a Ray cluster, whose port is usually 6379"


def is_loopback(ip: str) -> bool:
    return ipaddress.ip_address(ip).is_loopback
