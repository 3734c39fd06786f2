"""A loopback proxy in front of the S3 server, which lets a test answer some requests itself."""

import http.client
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Server(ThreadingHTTPServer):
    # ovq opens many connections at once, and the system would turn most of them away.
    request_queue_size = 256


@contextmanager
def proxy(port, fault):
    """`fault(method, path)` gives a status, a status and a body, or None to pass the request on. Yields the port."""

    class Relay(BaseHTTPRequestHandler):
        def relay(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, answer = fault(self.command, self.path), [("Content-Length", "0")], b""
            if isinstance(status, tuple):
                status, answer = status
                headers = [("Content-Length", str(len(answer)))]
            elif status is None:
                server = http.client.HTTPConnection("127.0.0.1", port)
                server.request(self.command, self.path, body, dict(self.headers))
                response = server.getresponse()
                status, answer = response.status, response.read()
                headers = [header for header in response.getheaders() if header[0] != "Transfer-Encoding"]
            with suppress(ConnectionError):
                self.send_response_only(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(answer)

        do_GET = do_PUT = do_POST = do_DELETE = do_HEAD = relay

    with Server(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()
