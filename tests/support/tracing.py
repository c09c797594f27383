"""A `wakeline` whose every process is watched by strace."""

import re
import shlex
import shutil
import sys
from ipaddress import ip_address

CALLS = "bind,connect,sendto,sendmsg,sendmmsg"
DNS_PORT = 53
ADDRESS = re.compile(r'_port=htons\((\d+)\), (?:sin_addr=inet_addr\(|sin6_flowinfo=[^"]*)"([^"]+)"')


class Traced:
    """Without strace the program runs all the same, and nothing is seen."""

    def __init__(self, folder):
        self._folder, self.program = folder, folder / "wakeline"
        # -D keeps the program the caller's child, so signals reach it and `up` can return.
        strace = f'strace -D -f --seccomp-bpf -qq -e signal=none -e trace={CALLS} -o "$0.$$"'
        start = f"{strace if shutil.which('strace') else ''} {shlex.quote(sys.executable)} -P -m wakeline"
        self.program.write_text(f'#!/bin/sh\nexec {start} "$@"\n')
        self.program.chmod(0o755)

    def addresses(self):
        """Each that a process listened on, connected to or sent to, with its port."""
        traces = (trace.read_text(errors="replace") for trace in self._folder.glob("wakeline.*"))
        return {(ip_address(host), int(port)) for trace in traces for port, host in ADDRESS.findall(trace)}

    def beyond_loopback(self):
        """A resolver on loopback passes a name on, so it counts too."""
        return {
            (host, port)
            for host, port in self.addresses()
            if port == DNS_PORT or not (getattr(host, "ipv4_mapped", None) or host).is_loopback
        }
