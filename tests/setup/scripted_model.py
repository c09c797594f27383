"""Runs a real host against a model that follows a script, and prints the requests that the model got.

Usage: scripted_model.py PORT STEPS COMMAND...
STEPS is a JSON list of [tool, input]. The model makes each call in turn, and then says that it is done.
"""

import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def anthropic(step, number):
    call = {"type": "tool_use", "id": f"call{number}", "name": step and step[0], "input": {}}
    text = json.dumps(step and step[1])
    delta = {"type": "input_json_delta", "partial_json": text} if step else {"type": "text_delta", "text": "Done."}
    usage = {"input_tokens": 1, "output_tokens": 1}
    return [
        {"type": "message_start", "message": {"id": f"m{number}", "role": "assistant", "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": call if step else {"type": "text", "text": ""}},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if step else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def openai(step, number):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    if step:
        namespace, _, name = step[0].rpartition(".")
        item = {"call_id": f"call{number}", "name": name, **({"namespace": namespace} if namespace else {})}
        if isinstance(step[1], str):
            item |= {"type": "custom_tool_call", "input": step[1]}
        else:
            item |= {"type": "function_call", "arguments": json.dumps(step[1])}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"r{number}"}},
    ]


def google(step, number):
    part = {"functionCall": {"name": step[0], "args": step[1]}} if step else {"text": "Done."}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        request = self.rfile.read(int(self.headers["Content-Length"])).decode()
        dialects = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": google}
        dialect = next((each for end, each in dialects.items() if self.path.partition("?")[0].endswith(end)), None)
        if dialect is None:
            return self.send_error(404)
        # A host also asks for such things as titles, and offers no tools then.
        is_turn = any(tool in request for tool in ('"Write"', "apply_patch", '"write_file"'))
        requests.extend([request] * is_turn)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in dialect(steps.pop(0) if steps and is_turn else None, len(requests)):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())


if __name__ == "__main__":
    steps, requests = json.loads(sys.argv[2]), []
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    status = subprocess.run(sys.argv[3:], stdin=subprocess.DEVNULL, stdout=sys.stderr, timeout=100).returncode
    print(json.dumps(requests))
    sys.exit(status)
