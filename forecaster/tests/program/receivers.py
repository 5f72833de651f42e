"""A web server and a mail server on loopback, which print what they receive as JSON lines."""

import asyncio
import email
import email.policy
import json
import ssl
import subprocess
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import ClassVar

from aiosmtpd.smtp import SMTP, AuthResult, Envelope, LoginPassword, Session


def record(**fields: object) -> None:
    sys.stdout.write(json.dumps({"at": time.monotonic(), **fields}) + "\n")
    sys.stdout.flush()


class Web(BaseHTTPRequestHandler):
    """The path says how to answer. /gate is shut until a file named `open` exists."""

    protocol_version = "HTTP/1.1"
    calls: ClassVar[Counter[str]] = Counter()

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/hang":
            threading.Event().wait()
        Web.calls[self.path] += 1
        status = {
            "/flaky": 503 if Web.calls["/flaky"] <= 3 else 200,
            "/busy": 429 if Web.calls["/busy"] == 1 else 200,
            "/gate": 200 if Path("open").exists() else 503,
            "/gone": 410,
            "/moved": 307,
        }.get(self.path, 200)
        headers = {name.lower(): ", ".join(self.headers.get_all(name, [])) for name in self.headers}
        record(path=self.path, status=status, headers=headers, body=body)
        self.send_response(status)
        self.send_header("Location", "/elsewhere")
        if self.path == "/busy":
            self.send_header("Retry-After", "2")
        self.send_header("Content-Length", "0")
        self.end_headers()


class Mail:
    """A recipient's name says how to answer: `nobody` is refused, `later` is put off once, and
    `slow` is acknowledged after three seconds."""

    has_put_off = False

    async def handle_RCPT(
        self, server: SMTP, session: Session, envelope: Envelope, address: str, options: list[str]
    ) -> str:
        if address.startswith("nobody@"):
            return "550 No such user"
        if address.startswith("later@") and not Mail.has_put_off:
            Mail.has_put_off = True
            return "451 Try again later"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server: SMTP, session: Session, envelope: Envelope) -> str:
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        headers = {name.lower(): str(value) for name, value in message.items()}
        body = json.loads(message.get_content())
        record(path="mail", status=200, to=envelope.rcpt_tos, headers=headers, body=body)
        if "slow@example.com" in envelope.rcpt_tos:
            await asyncio.sleep(3)
        return "250 OK"


def log_in(
    server: SMTP, session: Session, envelope: Envelope, mechanism: str, given: LoginPassword
) -> AuthResult:
    record(path="login", password=given.password.decode(), encrypted=session.ssl is not None)
    return AuthResult(success=True)


def certified() -> ssl.SSLContext:
    """Leaves the server's certificate in certificate.pem, for a client to trust."""
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2"
        " -subj /CN=localhost -addext subjectAltName=IP:127.0.0.1"
        " -addext basicConstraints=critical,CA:FALSE -keyout key.pem -out certificate.pem"
    )
    subprocess.run(command.split(), check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain("certificate.pem", "key.pem")
    return context


async def main() -> None:
    web = ThreadingHTTPServer(("127.0.0.1", 0), Web)
    threading.Thread(target=web.serve_forever, daemon=True).start()
    loop = asyncio.get_running_loop()
    mail = await loop.create_server(lambda: SMTP(Mail(), hostname="localhost"), "127.0.0.1", 0)
    tls = certified()

    def offer_tls() -> SMTP:
        return SMTP(
            Mail(),
            hostname="localhost",
            tls_context=tls,
            authenticator=log_in,
            auth_require_tls=False,
        )

    secure = await loop.create_server(offer_tls, "127.0.0.1", 0)
    ports = [server.sockets[0].getsockname()[1] for server in (mail, secure)]
    record(web=web.server_port, mail=ports[0], secure=ports[1])
    await mail.serve_forever()


asyncio.run(main())
