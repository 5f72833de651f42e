"""A web server and a mail server on loopback, which print what they receive as JSON lines."""

import asyncio
import email
import email.policy
import json
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from aiosmtpd.smtp import SMTP, Envelope, Session


def record(**fields: object) -> None:
    sys.stdout.write(json.dumps(fields) + "\n")
    sys.stdout.flush()


class Web(BaseHTTPRequestHandler):
    """The path says how to answer. /gate is shut until a file named `open` exists."""

    protocol_version = "HTTP/1.1"
    flaky_calls = 0

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/hang":
            threading.Event().wait()
        Web.flaky_calls += self.path == "/flaky"
        status = {
            "/flaky": 503 if Web.flaky_calls <= 3 else 200,
            "/gate": 200 if Path("open").exists() else 503,
            "/gone": 410,
            "/moved": 307,
        }.get(self.path, 200)
        headers = {name.lower(): value for name, value in self.headers.items()}
        record(path=self.path, status=status, headers=headers, body=body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        self.send_header("Content-Length", "0")
        self.end_headers()


class Mail:
    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        headers = {name.lower(): str(value) for name, value in message.items()}
        body = json.loads(message.get_content())
        record(path="mail", status=200, to=envelope.rcpt_tos, headers=headers, body=body)
        return "250 OK"


async def main() -> None:
    web = ThreadingHTTPServer(("127.0.0.1", 0), Web)
    threading.Thread(target=web.serve_forever, daemon=True).start()
    loop = asyncio.get_running_loop()
    mail = await loop.create_server(lambda: SMTP(Mail(), hostname="localhost"), "127.0.0.1", 0)
    record(web=web.server_port, mail=mail.sockets[0].getsockname()[1])
    await mail.serve_forever()


asyncio.run(main())
