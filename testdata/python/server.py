"""A brain that answers each turn with main.reply."""

import json
import os
from http.server import BaseHTTPRequestHandler, HTTPServer

import main


class Brain(BaseHTTPRequestHandler):
    def answer(self, *lines):
        self.send_response(200)
        self.end_headers()
        self.wfile.write("\n".join(map(json.dumps, lines)).encode())

    def do_GET(self):
        self.answer({"status": "ready", "contract_version": "1", "busy": False})

    def do_POST(self):
        self.rfile.read(int(self.headers["content-length"]))
        message = {"content": [{"type": "text", "text": main.reply}]}
        step = {
            "seq": 0,
            "kind": "assistant",
            "msg": {"type": "assistant", "message": message},
        }
        self.answer(step, {"kind": "done", "reason": "quiescent"})


HTTPServer(("127.0.0.1", int(os.environ["OC_BRAIN_PORT"])), Brain).serve_forever()
