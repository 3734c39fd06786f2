"""MinIO on loopback, behind a proxy that delays and counts each request. The keys are dummies."""

import asyncio
import os
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

KEY = "dummy-access-key"
SECRET = "dummy-secret-key"
METHODS = (b"GET /", b"HEAD /", b"PUT /", b"POST /", b"DELETE /")
CHUNK_BYTES = 1 << 18


def environment(port: int) -> dict[str, str]:
    """The variables that lead ovq and s5cmd to the server at this port."""
    endpoint = f"http://127.0.0.1:{port}"
    return {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_ENDPOINT_URL": endpoint,
        "S3_ENDPOINT_URL": endpoint,
    }


@contextmanager
def minio() -> Iterator[int]:
    """Yields the port of an empty server."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        settings = {
            "PATH": os.environ["PATH"],
            "HOME": folder,
            "MINIO_ROOT_USER": KEY,
            "MINIO_ROOT_PASSWORD": SECRET,
            "MINIO_UPDATE": "off",
            "MINIO_BROWSER": "off",
        }
        command = ["minio", "server", f"{folder}/data", "--quiet", "--address", f"127.0.0.1:{port}"]
        with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as server:
            try:
                while server.poll() is None and not is_listening(port):
                    time.sleep(0.1)
                yield port
            finally:
                server.kill()


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass
class DelayingProxy:
    """It only relays bytes, so that it takes little of the cores that ovq is timed on."""

    server_port: int
    delay_s: float
    requests: int = 0

    def start(self) -> int:
        """Serves until the process ends, and returns its port."""
        loop = asyncio.new_event_loop()
        listener = socket.create_server(("127.0.0.1", 0), backlog=1024)
        loop.run_until_complete(asyncio.start_server(self.serve, sock=listener, backlog=1024))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        return int(listener.getsockname()[1])

    async def serve(self, client_in: asyncio.StreamReader, client_out: asyncio.StreamWriter) -> None:
        client_out.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        server_in, server_out = await asyncio.open_connection("127.0.0.1", self.server_port)
        await asyncio.gather(self.relay(client_in, server_out), self.relay(server_in, client_out))

    async def relay(self, source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        with suppress(ConnectionError):
            while chunk := await source.read(CHUNK_BYTES):
                # A client sends its next request only after an answer, so each begins a chunk.
                if chunk.startswith(METHODS):
                    self.requests += 1
                    await asyncio.sleep(self.delay_s)
                target.write(chunk)
                await target.drain()
        target.close()
