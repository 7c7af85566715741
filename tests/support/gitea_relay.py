"""A loopback relay in front of the real Gitea, to count requests and to act at an exact moment."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from tests.support.site import default_tls


class Relay(ThreadingHTTPServer):
    def __init__(self, gitea):
        super().__init__(("127.0.0.1", 0), _Forward)
        self.origin = f"http://127.0.0.1:{gitea.port}"
        self.url = gitea.url.replace(self.origin, f"http://127.0.0.1:{self.server_port}")
        self.http = httpx.Client(trust_env=False, verify=default_tls())
        self.requests = []
        self.traps = []
        self.faults = []
        self.extra_headers = {}
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    @property
    def writes(self):
        return [request for request in self.requests if not request.startswith("GET")]

    def after(self, method, ending, action=lambda: None, *, answer=True):
        """Once, when Gitea has handled such a request but its caller has not heard: act, then answer or hang up."""
        self.traps.append((method, ending, action, answer))

    def fail(self, method, times=1):
        """Answer the next such requests with a bare 500, as Gitea does when its database is busy."""
        self.faults += [method] * times

    def __exit__(self, *details):
        self.shutdown()
        self.http.close()
        super().__exit__(*details)

    def handle_error(self, request, client_address):
        """A caller that was killed, or a Gitea that was stopped, is what the test is about."""


class _Forward(BaseHTTPRequestHandler):
    def forward(self):
        relay, path = self.server, self.path.partition("?")[0]
        relay.requests.append(f"{self.command} {self.path}")
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.command in relay.faults:
            relay.faults.remove(self.command)
            self.send_error(500)
            return
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type") if name in self.headers}
        reply = relay.http.request(self.command, relay.origin + self.path, content=body, headers=headers)
        for trap in relay.traps:
            method, ending, action, answer = trap
            if self.command == method and path.endswith(ending):
                relay.traps.remove(trap)
                action()
                if not answer:
                    return
                break
        self.send_response_only(reply.status_code)
        kept = {name: reply.headers[name] for name in ("Date", "Location", "X-Total-Count") if name in reply.headers}
        for name, value in (kept | relay.extra_headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.content)

    do_GET = do_POST = do_PATCH = do_DELETE = forward
