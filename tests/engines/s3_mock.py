"""A bucket that can only be read, for the keys that MinIO refuses and for more than it could hold."""

import hashlib
import threading
from bisect import bisect_left, bisect_right
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.sax.saxutils import escape

from s3_proxy import Server

LAST_CHARACTER = chr(0x10FFFF)


def element(name, text):
    text = escape(str(text), {"\r": "&#13;"})
    return f"<{name}>{text}</{name}>"


def e_tag(body):
    return f'"{hashlib.md5(body).hexdigest()}"'


def listing(objects, keys, query):
    prefix = query.get("prefix", "")
    after = bytes.fromhex(query.get("continuation-token", "")).decode() or query.get("start-after", "")
    place = max(bisect_left(keys, prefix), bisect_right(keys, after))
    parts = []
    while place < len(keys) and keys[place].startswith(prefix):
        if len(parts) == int(query.get("max-keys", 1000)):
            parts.append(element("NextContinuationToken", after.encode().hex()))
            break
        key = after = keys[place]
        name, slash, _ = key[len(prefix) :].partition("/")
        if slash and "delimiter" in query:
            parts.append(f"<CommonPrefixes>{element('Prefix', prefix + name + slash)}</CommonPrefixes>")
            after = prefix + name + slash + LAST_CHARACTER
        else:
            facts = element("Key", key) + element("Size", len(objects[key])) + element("ETag", e_tag(objects[key]))
            parts.append(f"<Contents>{facts}<LastModified>2026-01-01T00:00:00Z</LastModified></Contents>")
        place = bisect_right(keys, after)
    return f"<ListBucketResult>{''.join(parts)}</ListBucketResult>".encode()


@contextmanager
def mock_bucket(objects):
    """Serves `objects`, which maps keys to bytes. Yields the port, and the list of the paths asked for."""
    keys = sorted(objects)
    requests = []

    class Bucket(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            url = urlsplit(self.path)
            key = unquote(url.path).removeprefix("/bucket").removeprefix("/")
            if not key:
                return self.answer(200, listing(objects, keys, dict(parse_qsl(url.query))))
            if key not in objects:
                return self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            piece = objects[key][first : last + 1]
            extent = f"bytes {first}-{first + len(piece) - 1}/{len(objects[key])}"
            self.answer(206, piece, ("Content-Range", extent), ("ETag", e_tag(objects[key])))

        def answer(self, status, body, *headers):
            self.send_response_only(status)
            for header in [("Content-Length", len(body)), *headers]:
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with Server(("127.0.0.1", 0), Bucket) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port, requests
        server.shutdown()
