"""git's own HTTP backend on loopback, behind a password if one is set."""

import os
import subprocess
import threading
from base64 import b64decode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer(ThreadingHTTPServer):
    """It serves the repositories in `root`. A request for one under /held/ waits until `release` is set."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.root = root
        self.login = None
        self.holding, self.release = threading.Event(), threading.Event()

    def url(self, name, login=None):
        return f"http://{f'{login}@' if login else ''}127.0.0.1:{self.server_port}/{name}"

    def handle_error(self, request, client_address):
        """A client that was killed is no error."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.release.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, query = self.path.partition("?")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if path.startswith("/held/"):
            self.server.holding.set()
            self.server.release.wait()
        given = b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        if self.server.login and not given:
            return self._reply(b'Status: 401\r\nWWW-Authenticate: Basic realm="git"\r\n\r\n')
        if self.server.login and given != self.server.login:
            # git prints this, as a careless server might send it.
            return self._reply(f"Status: 403\r\nContent-Type: text/plain\r\n\r\nrejected {given}\n".encode())
        variables = {
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path.removeprefix("/held"),
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = subprocess.run(["git", "http-backend"], env=os.environ | variables, input=body, capture_output=True)
        self._reply(backend.stdout)

    do_POST = do_GET

    def _reply(self, cgi_output):
        head, _, body = cgi_output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.send_response(int(headers.pop("Status", "200")[:3]))
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass
