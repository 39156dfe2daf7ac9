"""Stores the payments that a provider posts, and answers once each is committed."""
import json
import sqlite3
from http.server import BaseHTTPRequestHandler, HTTPServer

db = sqlite3.connect("billing.db")


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        payment = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with db:
            db.execute("INSERT OR IGNORE INTO payments VALUES (:payment_id, :cents)", payment)
        self.send_response(204)
        self.end_headers()


HTTPServer(("127.0.0.1", 8472), Receiver).serve_forever()
