"""A scripted OpenAI-compatible server. Run as a program, it takes the place of `vllm serve`."""

import json
import os
import select
import socketserver
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple

NAME = "scripted"
CHECK = "Say OK."


def said(text):
    return [{"role": "user", "content": text}]


class Refusal(NamedTuple):
    """A reply with another status, or with a body that is no completion."""

    status: int
    body: str


class Call:
    """One request for a completion, as a script sees it."""

    def __init__(self, body, headers, connection):
        self.body, self.headers, self._connection = body, headers, connection
        self.messages = body["messages"]
        self.last = self.messages[-1]["content"]
        self.abandoned = False

    def hold(self, until=lambda: False):
        """Wait until the condition holds, or the client hangs up."""
        while not until() and not self.abandoned:
            self.abandoned = bool(select.select([self._connection], [], [], 0.01)[0])


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._send(200, json.dumps({"data": [{"id": name} for name in self.server.models]}))

    def do_POST(self):
        call = Call(json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.headers, self.connection)
        if call.last == CHECK:
            reply = "OK"
        else:
            self.server.calls.append(call)
            reply = self.server.script(call)
        if isinstance(reply, Refusal):
            self._send(*reply)
        elif not call.abandoned:
            text = reply if isinstance(reply, str) else json.dumps(reply)
            asked = sum(len(message["content"].split()) for message in call.messages)
            usage = {"prompt_tokens": asked, "completion_tokens": len(text.split())}
            choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            self._send(200, json.dumps({"choices": [choice], "usage": usage}))

    def _send(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class Scripted(socketserver.ThreadingMixIn):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, address, script, models=(NAME,)):
        super().__init__(address, Handler)
        self.script, self.models, self.calls = script, models, []


class OnLoopback(Scripted, socketserver.TCPServer):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.server_address[1]}/v1"

    @property
    def environment(self):
        return {"WAKELINE_MODEL_ENDPOINT": self.url}


class OnSocket(Scripted, socketserver.UnixStreamServer):
    pass


@contextmanager
def scripted_model(script, models=(NAME,)):
    """A server with a `url`, the `environment` that points Wakeline at it, and the `calls` that it has had.

    `script` is a list of replies, or a function from a `Call` to a reply, which runs in a thread for each call. A reply
    is text, a `Refusal`, or anything else to send as JSON. A word counts as a token. The script never sees the check
    that `serving` makes.
    """
    replies = None if callable(script) else iter(script)
    answer = script if replies is None else lambda call: next(replies, Refusal(500, "the script has ended"))
    with OnLoopback(("127.0.0.1", 0), answer, models) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def scripted_vllm(folder):
    """Writes a program to set as `vllm`. Each start leaves `started-PID.json` in the folder, with what it was given.

    It echoes the last message. One that starts with "hold" leaves `holding-PID-WORD`, and waits for the file `open`.
    """
    program = folder / "vllm"
    program.write_text(f'#!/bin/sh\nexec "{sys.executable}" -P "{__file__}" "{folder}" "$@"\n')
    program.chmod(0o755)
    return program


def _serve_like_vllm(folder, arguments):
    if (folder / "broken").exists():
        print("WARNING no triton: ImportError: harmless", flush=True)
        sys.exit("ValueError: the weights are broken\nRuntimeError: Engine core initialization failed")
    # Like the real one, it has an engine in a child process.
    engine = subprocess.Popen(["sleep", "600"])
    facts = {"pids": [os.getpid(), engine.pid], "arguments": arguments, "environment": dict(os.environ)}
    (folder / f"draft-{os.getpid()}").write_text(json.dumps(facts))
    (folder / f"draft-{os.getpid()}").rename(folder / f"started-{os.getpid()}.json")

    def echo(call):
        if call.last.startswith("hold"):
            (folder / f"holding-{os.getpid()}-{call.last.split()[-1]}").touch()
            call.hold((folder / "open").exists)
        return call.last

    OnSocket(arguments[arguments.index("--uds") + 1], echo).serve_forever()


if __name__ == "__main__":
    _serve_like_vllm(Path(sys.argv[1]), sys.argv[2:])
