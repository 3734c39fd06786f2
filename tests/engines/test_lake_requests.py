"""What a question asks of a lake on S3. The server is on loopback, and the keys are dummies."""

import threading
import time
from collections import Counter

import pytest
from helpers import HEAT, SAMPLES, ovq, rows, synthetic
from s3_proxy import proxy
from test_s3 import environment, port, prefix  # noqa: F401


class Requests:
    """Counts the requests for each file of a part, and how many wait at the same time."""

    def __init__(self):
        self.by_file = Counter()
        self.waiting = self.most_waiting = 0
        self.lock = threading.Lock()

    def __call__(self, _method, path):
        if "/part-" in path:
            with self.lock:
                self.by_file[path] += 1
                self.waiting += 1
                self.most_waiting = max(self.most_waiting, self.waiting)
            time.sleep(0.3)
            with self.lock:
                self.waiting -= 1


@pytest.mark.parametrize("command", [["advise"], ["report", "-o", "-"]])
def test_each_small_file_is_fetched_once_and_many_at_a_time(port, prefix, command):  # noqa: F811
    lake = ["--lake", f"s3://bucket/{prefix}"]
    for path in [HEAT, *SAMPLES.iterdir()]:
        ovq("ingest", path, *lake, env=environment(port))
    requests = Requests()
    with proxy(port, requests) as near:
        ovq(*command, *lake, "--jobs", 1, env=environment(near))
    assert set(requests.by_file.values()) == {1}
    assert requests.most_waiting >= 5
    # Only one of the six parts has functions.
    assert sum("/functions/" in path for path in requests.by_file) == 1


def test_the_row_groups_of_a_large_file_are_fetched_together(port, prefix, tmp_path):  # noqa: F811
    lake = ["--lake", f"s3://bucket/{prefix}"]
    texts = synthetic("texts", 3000, tmp_path)
    ovq("ingest", texts, *lake, env=environment(port))
    query = "from threads groupby app show max(time_s), count(time_s) sort app"
    requests = Requests()
    with proxy(port, requests) as near:
        assert rows(query, *lake, "--jobs", 1, env=environment(near)) == rows(query, texts)
    assert requests.most_waiting >= 3
