"""A lake on a real S3 server. Every client gets a loopback endpoint and dummy keys."""

import io
import itertools
import json
import os
import random
import re
import select
import shutil
import socket
import subprocess
import threading
import time
import uuid
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import boto3
import pyarrow.parquet as pq
import pytest
from helpers import HEAT, PROJECT, SAMPLES, STORED, ovq, rows, synthetic, timed_report
from pyarrow.fs import S3FileSystem
from s3_mock import mock_bucket
from s3_proxy import proxy

KEY, SECRET = "dummy-access-key", "dummy-secret-key"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def environment(port, **changes):
    keys = {"AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": "us-east-1"}
    return {"PATH": os.environ["PATH"], "AWS_ENDPOINT_URL": f"http://127.0.0.1:{port}", **keys, **changes}


def client(port):
    return boto3.client(
        "s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", aws_access_key_id=KEY, aws_secret_access_key=SECRET
    )


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    port, folder = free_port(), tmp_path_factory.mktemp("minio")
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}
    command = ["minio", "server", folder / "data", "--quiet", "--address", f"127.0.0.1:{port}"]
    with subprocess.Popen(command, env={"PATH": os.environ["PATH"], "HOME": str(folder), **settings}) as server:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            client(port).create_bucket(Bucket="bucket")
            yield port
        finally:
            server.kill()


@pytest.fixture
def prefix():
    return f"team/{uuid.uuid4().hex}"


def test_every_command_works_on_s3(port, prefix, tmp_path):
    env, lake = environment(port), ["--lake", f"s3://bucket/{prefix}"]
    ovq("ingest", SAMPLES, *lake, env=env)
    ovq("ingest", HEAT, *lake, env=env)
    assert rows("ingest", SAMPLES, *lake, env=env)["duplicates"] == 5
    for question in (
        ["from threads"],
        ["groupby app"],
        ["sql", "select count(*) from nodes"],
        ["show", "c4f4"],
        ["scaling"],
        ["compare", "7149", "c4f4", "--metric", "balance"],
    ):
        assert rows(*question, *lake, env=env) == rows(*question, SAMPLES, HEAT)
    ovq("report", "-o", tmp_path / "report.html", *lake, env=env)
    ovq("ingest", HEAT, "--replace", "--app", "other", *lake, env=env)
    ovq("remove", "app = other", "--yes", *lake, env=env)
    ovq("compact", *lake, env=env)
    assert "5 runs and 608 threads in 1 part" in ovq("verify", *lake, env=env).stdout


def test_convert_uploads_small_and_large_files(port, prefix, tmp_path):
    ovq("convert", SAMPLES, "-o", f"s3://bucket/{prefix}/t.parquet", env=environment(port))
    body = client(port).get_object(Bucket="bucket", Key=f"{prefix}/t.parquet")["Body"].read()
    assert pq.read_table(io.BytesIO(body)).num_rows == 608
    texts = synthetic("texts", 250, tmp_path)
    ovq("convert", texts, "-o", f"s3://bucket/{prefix}/t.jsonl", env=environment(port))
    body = client(port).get_object(Bucket="bucket", Key=f"{prefix}/t.jsonl")["Body"].read()
    assert len(body) > 32 << 20
    assert body.decode() == ovq("convert", texts, "--format", "jsonl").stdout


@pytest.mark.parametrize(
    ("bucket", "changes", "cause"),
    [
        ("bucket", {"AWS_SECRET_ACCESS_KEY": "wrong-secret-key"}, "SignatureDoesNotMatch"),
        ("bucket", {"AWS_ACCESS_KEY_ID": "wrong-access-key"}, "InvalidAccessKeyId"),
        ("missing", {}, "NoSuchBucket"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(port, bucket, changes, cause):
    for command in (["ingest", SAMPLES], ["groupby app"]):
        done = ovq(*command, "--lake", f"s3://{bucket}/lake", env=environment(port, **changes), code=1)
        assert cause in done.stderr
        assert "-key" not in done.stdout + done.stderr


def test_over_1000_parts_are_listed_and_a_run_stored_twice_counts_once(port, prefix, tmp_path):
    env, lake, s3 = environment(port), ["--lake", f"s3://bucket/{prefix}"], client(port)
    ovq("ingest", SAMPLES / "haccmk-tabs.txt", "--lake", tmp_path)
    ovq("ingest", HEAT, *lake, env=env)

    def upload(number):
        for part in tmp_path.glob("*/part-*"):
            s3.put_object(
                Bucket="bucket", Key=f"{prefix}/{part.parent.name}/part-0{number:04}.parquet", Body=part.read_bytes()
            )

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(upload, range(1005)))
    assert [row["runs"] for row in rows("groupby app", *lake, env=env)] == [6, 1]
    assert "1006 parts into 1, and dropped 1004 duplicates" in ovq("compact", *lake, env=env).stderr
    ovq("verify", *lake, env=env)


def test_writers_at_once_are_counted_once(port, prefix):
    env, lake = environment(port), ["--lake", f"s3://bucket/{prefix}"]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda _: ovq("ingest", SAMPLES, *lake, env=env), range(8)))
    assert rows("from threads show count()", *lake, env=env) == [{"count": 608}]
    ovq("compact", *lake, env=env)
    ovq("verify", *lake, env=env)


def relay_until_upload(listener, port, table):
    """Passes requests on, and dies for good partway through the upload of a part of `table`."""
    peers, sent = {}, {}
    with listener:
        while not any(count > 2000 for count in sent.values()):
            for ready in select.select([listener, *peers], [], [])[0]:
                if ready is listener:
                    near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                    peers.update({near: far, far: near})
                elif ready in peers and (data := ready.recv(1024)):
                    peers[ready].sendall(data)
                    if ready in sent or (data.startswith(b"PUT") and f"/{table}/".encode() in data):
                        sent[ready] = sent.get(ready, 0) + len(data)
                elif ready in peers:
                    other = peers.pop(ready)
                    peers.pop(other).close()
                    other.close()
    for connection in peers:
        connection.close()


@pytest.mark.parametrize(("table", "runs"), [("threads", 6), ("runs", 11)])
def test_a_server_that_stops_mid_upload_leaves_whole_runs(port, prefix, table, runs):
    env, lake = environment(port), ["--lake", f"s3://bucket/{prefix}"]
    ovq("ingest", HEAT, *lake, env=env)
    listener = socket.create_server(("127.0.0.1", 0))
    failing = environment(listener.getsockname()[1])
    threading.Thread(target=relay_until_upload, args=(listener, port, table), daemon=True).start()
    assert "cannot upload" in ovq("ingest", SAMPLES, *lake, env=failing, code=1).stderr
    assert len(rows("from runs", *lake, env=env)) == runs
    ovq("ingest", SAMPLES, *lake, env=env)
    assert "11 runs and 677 threads" in ovq("verify", *lake, env=env).stdout


def test_a_busy_server_a_timeout_and_a_missing_bulk_delete_stop_nothing(port, prefix):
    lake, seen = ["--lake", f"s3://bucket/{prefix}"], Counter()

    def fault(method, path):
        kind = next((name for name in ("/threads/", "/runs/") if method == "PUT" and name in path), None)
        seen[kind] += 1
        if kind == "/runs/" and seen[kind] == 1:
            time.sleep(3)
        return 501 if "?delete" in path else 503 if kind == "/threads/" and seen[kind] <= 5 else None

    with proxy(port, fault) as near:
        env = environment(near, AWS_TIMEOUT="1s")
        ovq("ingest", SAMPLES, *lake, env=env)
        assert (seen["/threads/"], seen["/runs/"]) == (6, 2)
        time.sleep(3)
        ovq("remove", "app = amg", "--yes", *lake, env=env)
    assert "3 runs and 304 threads in 1 part" in ovq("verify", *lake, env=environment(port)).stdout


def test_a_failed_multipart_upload_is_aborted(port, prefix, tmp_path):
    texts = synthetic("texts", 250, tmp_path)
    with proxy(port, lambda _, path: 403 if "partNumber=2" in path else None) as near:
        ovq("convert", texts, "-o", f"s3://bucket/{prefix}/t.jsonl", env=environment(near), code=1)
    assert "Uploads" not in client(port).list_multipart_uploads(Bucket="bucket", Prefix=f"{prefix}/t.jsonl")


def test_rewrites_at_once_take_turns(port, prefix):
    env, lake = environment(port), ["--lake", f"s3://bucket/{prefix}"]
    ovq("ingest", HEAT, *lake, env=env)
    with ThreadPoolExecutor(5) as pool:
        list(pool.map(lambda index: ovq("remove", f"run_index = {index}", "--yes", *lake, env=env), range(5)))
    assert rows("show run_index", *lake, env=env) == [{"run_index": 5}]


def test_a_question_fetches_only_its_tables_and_a_lake_there_is_an_input(port, prefix, tmp_path):
    env, lake = environment(port), f"s3://bucket/{prefix}"
    ovq("ingest", HEAT, "--lake", lake, env=env)
    ovq("ingest", lake, "--lake", tmp_path, env=env)
    assert rows("from thread_functions", tmp_path) == rows("from thread_functions", HEAT)
    fetched = set()
    with proxy(port, lambda _, path: fetched.update(re.findall(r"/(\w+)/part-", path))) as near:
        ovq("from functions groupby family", lake, env=environment(near))
    assert fetched == {"runs", "functions"}


def stored(port, prefix, table):
    """The run of each row, as another engine sees it."""
    s3 = client(port)
    keys = [found["Key"] for found in s3.list_objects_v2(Bucket="bucket", Prefix=f"{prefix}/{table}/")["Contents"]]
    files = [io.BytesIO(s3.get_object(Bucket="bucket", Key=key)["Body"].read()) for key in keys]
    return [run for file in files for run in pq.read_table(file)["run_id"].to_pylist()]


@pytest.mark.parametrize("second", [["remove", "workers = 4", "--yes"], ["ingest", SAMPLES]])
def test_a_writer_held_up_at_any_request_fails_or_succeeds_whole(port, prefix, second):
    env, outcomes = environment(port), Counter()
    ovq("ingest", HEAT, "--lake", f"s3://bucket/{prefix}/model", env=env)
    ovq(*second, "--lake", f"s3://bucket/{prefix}/model", env=env)
    expected = {table: sorted(stored(port, f"{prefix}/model", table)) for table in STORED}
    for step in itertools.count(1):
        own, changes, held, released = f"{prefix}/{step}", itertools.count(1), threading.Event(), threading.Event()
        lake = ["--lake", f"s3://bucket/{own}"]
        ovq("ingest", HEAT, *lake, env=env)

        def fault(method, path, step=step, changes=changes, held=held, released=released):
            if method in ("PUT", "DELETE") and next(changes) == step:
                held.set()
                released.wait()

        with proxy(port, fault) as near:
            command = ["ovq", "label", "app = heat3d", "--tag", "a=b", *lake]
            first = subprocess.Popen(command, env=environment(near), stdout=subprocess.DEVNULL)
            while first.poll() is None and not held.wait(0.01):
                pass
            if not held.is_set():
                break
            assert "6 runs" in ovq("verify", *lake, env=env).stdout
            client(port).delete_object(Bucket="bucket", Key=f"{own}/.ovq/writer.lock")
            ovq(*second, *lake, env=env)
            released.set()
            outcomes[first.wait()] += 1
        tags = {row["tags"] for row in rows("where app = heat3d", *lake, env=env)}
        assert tags == {None if first.returncode else '{"a":"b"}'}, step
        assert {table: sorted(stored(port, own, table)) for table in STORED} == expected, step
        ovq("verify", *lake, env=env)
    assert outcomes[0] > 3 < outcomes[1]


def test_of_eight_writers_that_wait_for_a_dead_lock_none_loses_a_live_one(port, prefix):
    env, lake = environment(port), ["--lake", f"s3://bucket/{prefix}"]
    ovq("ingest", HEAT, *lake, env=env)
    dead = b'{"host":"elsewhere","pid":7,"has_flock":false,"renewed":0,"token":1}'
    for round in range(3):
        client(port).put_object(Bucket="bucket", Key=f"{prefix}/.ovq/writer.lock", Body=dead)
        with ThreadPoolExecutor(8) as pool:
            labels = [
                pool.submit(ovq, "label", "workers > 0", "--tag", f"t{round}{at}=1", *lake, env=env) for at in range(8)
            ]
            while not all(label.done() for label in labels):
                assert "6 runs" in ovq("report", "-o", "-", *lake, env=env).stdout
                assert "6 runs" in ovq("verify", *lake, env=env).stdout
            assert all(label.result() for label in labels)
    assert {row["tags"].count(":") for row in rows("from runs", *lake, env=env)} == {24}


@pytest.mark.parametrize(("status", "code"), [(400, "RequestTimeout"), (200, "InternalError")])
def test_an_error_in_the_body_of_a_reply_is_tried_again(port, prefix, status, code, tmp_path):
    seen = Counter()

    def fault(method, path):
        seen[method, path] += 1
        is_upload = method == "PUT" or "uploadId" in path
        if is_upload and "writer.lock" not in path and seen[method, path] == 1:
            return status, f"<Error><Code>{code}</Code><Message>again</Message></Error>".encode()

    with proxy(port, fault) as near:
        ovq("ingest", HEAT, "--lake", f"s3://bucket/{prefix}", env=environment(near))
        large = synthetic("large", 100_000, tmp_path)
        ovq("convert", large, "-o", f"s3://bucket/{prefix}.jsonl", env=environment(near))
    assert "6 runs" in ovq("verify", "--lake", f"s3://bucket/{prefix}", env=environment(port)).stdout
    assert client(port).head_object(Bucket="bucket", Key=f"{prefix}.jsonl")["ContentLength"] > 64 << 20


def test_a_conflict_between_conditional_puts_is_sent_again(port, prefix):
    env, lake, seen = environment(port), ["--lake", f"s3://bucket/{prefix}"], Counter()
    ovq("ingest", HEAT, *lake, env=env)

    def fault(method, path):
        seen[method, path] += 1
        if method == "PUT" and "/threads/" in path and seen[method, path] == 1:
            return 409, b"<Error><Code>ConditionalRequestConflict</Code><Message>again</Message></Error>"

    with proxy(port, fault) as near:
        ovq("label", "app = heat3d", "--tag", "a=b", *lake, env=environment(near))
    assert rows("where tag.a = b count", *lake, env=env) == [{"count": 6}]


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_writer_held_up_while_it_takes_the_lock_still_waits_for_a_third(port, prefix, step):
    env, lake, s3 = environment(port), ["--lake", f"s3://bucket/{prefix}"], client(port)
    ovq("ingest", HEAT, *lake, env=env)
    puts, held, released = itertools.count(1), threading.Event(), threading.Event()

    def fault(method, _):
        if method == "PUT" and next(puts) == step:
            held.set()
            released.wait()

    with proxy(port, fault) as near, ThreadPoolExecutor() as pool:
        command = ["ovq", "label", "app = heat3d", "--tag", "first=1", *lake]
        first = pool.submit(subprocess.call, command, env=environment(near))
        assert held.wait(30)
        s3.delete_object(Bucket="bucket", Key=f"{prefix}/.ovq/writer.lock")
        ovq("label", "app = heat3d", "--tag", "second=1", *lake, env=env)
        released.set()
        ovq("label", "app = heat3d", "--tag", "third=1", *lake, env=env)
        expected = {"first": first.result() == 0, "second": True, "third": True}
    assert {
        tag: rows(f"where tags like '%{tag}%' count", *lake, env=env)[0]["count"] == 6 for tag in expected
    } == expected
    assert rows("from functions count", *lake, env=env) == [{"count": 34}]
    ovq("verify", *lake, env=env)


def test_a_prefix_of_over_1000_keys_is_read_like_a_folder(port, prefix, tmp_path):
    env, s3, reports = environment(port), client(port), synthetic("texts", 1000, tmp_path / "reports")
    for name in ("heat3d", "mirror", "qaas"):
        shutil.copytree(PROJECT / "examples" / name, reports / name)
    shutil.copy(PROJECT / "examples/wave/before.tar.gz", reports)
    shutil.make_archive(reports / "real samples", "zip", SAMPLES)

    def upload(file):
        s3.put_object(Bucket="bucket", Key=f"{prefix}/{file.relative_to(reports)}", Body=file.read_bytes())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(upload, filter(os.path.isfile, reports.rglob("*"))))
    url, lake = f"s3://bucket/{prefix}", ["--lake", tmp_path / "lake"]
    assert sum(rows("ingest", url, "--shard", f"{at}/2", *lake, env=env)["added"] for at in (0, 1)) == 1021
    for query in ("show run_id, app, variant, wasted_core_h, wall_time_s", "from functions", "from loops"):
        assert rows(query, *lake) == rows(query, reports)

    rows("ingest", url, *lake, env=env)
    changed = synthetic("texts", 1001, tmp_path / "more") / "001/page-1000.txt"
    s3.put_object(Bucket="bucket", Key=f"{prefix}/000/page-7.txt", Body=changed.read_bytes())
    fetched = set()
    with proxy(port, lambda _, path: fetched.update(re.findall(r"page-\d+", path.split("?")[0]))) as near:
        assert rows("ingest", url, *lake, env=environment(near))["added"] == 1
    assert fetched == {"page-7"}


PAGE = "RESULTS/heat3d_one_html/topology.html"


def files_of(folder):
    return {str(file.relative_to(folder)): file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def put_all(port, prefix, objects):
    s3 = client(port)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda key: s3.put_object(Bucket="bucket", Key=f"{prefix}/{key}", Body=objects[key]), objects))
    return f"s3://bucket/{prefix}"


def denial(code="AccessDenied"):
    return 403, f"<Error><Code>{code}</Code><Message>no</Message></Error>".encode()


def test_an_output_never_replaces_a_report(port, prefix):
    env, url = environment(port), put_all(port, prefix, files_of(HEAT))
    for name in (PAGE, PAGE.replace("topology", "index"), "shared/run_0/local_vars.csv"):
        command = "report" if name.endswith(".html") else "convert"
        assert "would replace a report" in ovq(command, url, "-o", f"{url}/{name}", env=env, code=2).stderr
        assert (
            client(port).get_object(Bucket="bucket", Key=f"{prefix}/{name}")["Body"].read()
            == (HEAT / name).read_bytes()
        )
    for _ in range(2):
        ovq("report", url, "-o", f"{url}/index.html", env=env)


@pytest.mark.parametrize(("code", "hint"), [("InvalidObjectState", "restore it"), ("AccessDenied", "policies")])
def test_an_object_that_cannot_be_read_stops_no_other(port, prefix, tmp_path, code, hint):
    url = put_all(port, prefix, files_of(SAMPLES) | {"dump.bin": b"x", "xp/topology.html": (HEAT / PAGE).read_bytes()})

    def ingest(unreadable, exit_code):
        with proxy(port, lambda _, path: denial(code) if path.endswith(unreadable) else None) as near:
            return ovq("ingest", url, "--lake", tmp_path, "-f", "json", env=environment(near), code=exit_code)

    done = ingest("topology.html", 1)
    assert json.loads(done.stdout)["added"] == 5
    assert f"error: {url}/xp/topology.html: " in done.stderr
    assert hint in done.stderr and "AWS_ACCESS_KEY_ID" not in done.stderr
    client(port).put_object(Bucket="bucket", Key=f"{prefix}/dump.bin", Body=b"changed")
    done = ingest("dump.bin", 0)
    assert json.loads(done.stdout)["added"] == 6
    assert f"warning: {url}/dump.bin: " in done.stderr


def test_wrong_keys_end_the_command(port, prefix, tmp_path):
    url = put_all(port, prefix, files_of(SAMPLES))
    with proxy(port, lambda _, path: denial("ExpiredToken") if path.endswith("glued.txt") else None) as near:
        assert "ExpiredToken" in ovq("ingest", url, "--lake", tmp_path / "lake", env=environment(near), code=1).stderr
    assert not (tmp_path / "lake").exists()


def test_rights_on_the_input_alone_are_enough(port, prefix):
    url = put_all(port, prefix, files_of(HEAT))
    html = PAGE.removesuffix("/topology.html")

    def only(allowed):
        return lambda _, path: None if allowed in unquote(path) and "ovq.json" not in path else denial()

    query = "show run_id, wall_time_s"
    with proxy(port, only(f"{prefix}/{html}/")) as near:
        assert rows(query, f"{url}/{html}", env=environment(near)) == rows(query, HEAT)
    with proxy(port, only(f"/bucket/{prefix}/{PAGE}")) as near:
        done = ovq("show run_id", f"{url}/{PAGE}", "-f", "json", env=environment(near))
        assert (json.loads(done.stdout), done.stderr) == (rows("show run_id", HEAT), "")
        assert "AccessDenied" in ovq(query, url, env=environment(near), code=1).stderr


@pytest.mark.parametrize(("key", "shown"), [("in/b//c.txt", "in/b//c.txt"), ("in/b/Icon\r", "in/b/Icon\\r")])
def test_a_key_that_the_client_refuses_is_named_and_the_others_are_read(key, shown):
    names = ["a.txt", "b/A.txt", "b/z.txt", "c/a.txt"]
    objects = {f"in/{name}": timed_report("host", pid, 1).encode() for pid, name in enumerate(names, 1)}
    with mock_bucket(objects | {key: b"x"}) as (port, _):
        done = ovq("count", "s3://bucket/in", "-f", "json", env=environment(port), code=1)
    assert json.loads(done.stdout) == [{"count": 4}]
    assert f"error: s3://bucket/{shown}: " in done.stderr
    assert "AWS_ACCESS_KEY_ID" not in done.stderr


def test_one_listing_serves_all_folders_and_delays_change_nothing(port, prefix, tmp_path):
    for name in ("heat3d", "mirror", "qaas"):
        shutil.copytree(PROJECT / "examples" / name, tmp_path / "in" / name)
    url, paths = put_all(port, f"{prefix}/in", files_of(tmp_path / "in")), []
    delays = random.Random(1)

    def fault(_, path):
        paths.append(path)
        time.sleep(delays.random() / 20)

    with proxy(port, fault) as near:
        ingest = ["ingest", url, "--exclude", "mirror", "--lake", tmp_path / "lake"]
        ovq(*ingest, env=environment(near))
        assert sum("list-type" in path for path in paths) == 1
        assert not any("mirror" in path for path in paths)
        paths.clear()
        ovq(*ingest, env=environment(near))
        assert [path for path in paths if "list-type" not in path and "ovq.json" not in path] == []
        for table in STORED:
            convert = ["convert", "--table", table, "-f", "csv", "-o", "-"]
            slow = ovq(*convert, url, env=environment(near)).stdout
            assert slow.replace(url, str(tmp_path / "in")) == ovq(*convert, tmp_path / "in").stdout


def test_folders_of_any_size_are_read_whole():
    objects = {f"in/flat/{number:05}.png": b"x" for number in range(25_000)}
    objects |= {f"in/many/{number // 20}/{number}.png": b"x" for number in range(12_000)}
    objects |= {f"in/xp/{name}": body for name, body in files_of(HEAT).items()}
    objects |= {f"in/xp/RESULTS/heat3d_one_html/functions/{number}.html": b"x" for number in range(5000)}
    objects |= {"in/": b"", "in/many/": b"", "in/many/7/": b""}
    reports = [f"in/flat/{number:05}.txt" for number in range(0, 25_000, 1000)]
    reports += [f"in/many/{number}/run.txt" for number in range(0, 600, 7)]
    objects |= {key: timed_report("host", pid, 1).encode() for pid, key in enumerate(reports, 1)}
    with mock_bucket(objects) as (port, requests):
        assert rows("count", "s3://bucket/in", env=environment(port)) == [{"count": len(reports) + 6}]
        assert sum("list-type" in path for path in requests) < 150
        assert rows("from functions", "s3://bucket/in/xp", env=environment(port)) == rows("from functions", HEAT)


def test_a_dataset_is_written_replaced_and_read(port, prefix):
    env, lake = environment(port), f"s3://bucket/{prefix}/lake"
    ovq("ingest", SAMPLES, "--lake", lake, "--tag", "branch=fix/größe 100%", env=env)
    export = ["convert", lake, "-o", f"s3://bucket/{prefix}/out/", "--partition-by", "app,tag.branch"]
    ovq(*export, "--max-file-size", "1", env=env)
    assert "not empty" in ovq(*export, env=env, code=2).stderr
    assert "other columns" in ovq(*export, "--overwrite", "--table", "runs", env=env, code=2).stderr
    assert "other partition keys" in ovq(*export[:4], "--overwrite", env=env, code=2).stderr
    assert "in a lake" in ovq("convert", SAMPLES, "-o", f"{lake}/out/", env=env, code=2).stderr

    partition = f"{prefix}/out/app=amg/branch=fix%2Fgröße 100%25"
    client(port).put_object(Bucket="bucket", Key=f"{partition}/_SUCCESS", Body=b"")
    assert "2 older files replaced" in ovq(*export, "--overwrite", "--where", "app = amg", env=env).stderr
    listing = client(port).list_objects_v2(Bucket="bucket", Prefix=partition)["Contents"]
    assert [found["Key"] for found in listing] == [f"{partition}/_SUCCESS", f"{partition}/ovq-00000.parquet"]

    bucket = S3FileSystem(
        access_key=KEY, secret_key=SECRET, region="us-east-1", endpoint_override=env["AWS_ENDPOINT_URL"]
    )
    threads = pq.read_table(f"bucket/{prefix}/out", filesystem=bucket, columns=["branch"])
    assert threads["branch"].to_pylist() == ["fix/größe 100%"] * 608

    parts = client(port).list_objects_v2(Bucket="bucket", Prefix=f"{prefix}/lake/")["Contents"]
    size = sum(part["Size"] for part in parts if part["Key"].endswith(".parquet"))
    assert rows("info", "--lake", lake, env=env)["size_bytes"] == size


def test_cores_loop_pages_and_figures_are_read_from_a_bucket(port, prefix, tmp_path):
    reports, s3 = synthetic("profiles", 1, tmp_path / "reports"), client(port)
    log = next(reports.glob("*/xp-*")) / "logs/run_0/lprof.log"
    log.parent.mkdir(parents=True)
    log.write_text("Rate = 12.5\n")
    for path in filter(lambda path: path.is_file(), reports.rglob("*")):
        s3.put_object(Bucket="bucket", Key=f"{prefix}/{path.relative_to(reports)}", Body=path.read_bytes())
    lake = ["--lake", tmp_path / "lake"]
    ovq("ingest", f"s3://bucket/{prefix}", "--figure", r"rate=Rate = (\S+)", *lake, env=environment(port))
    assert rows("show cores_used, cores_available, kmp_affinity, tags", *lake) == [
        {"cores_used": 128, "cores_available": 128, "kmp_affinity": "scatter", "tags": '{"rate":"12.5"}'}
    ]
    loops = rows("from loops show time_pct, is_atomic", *lake)
    assert {(loop["time_pct"] >= 5, loop["is_atomic"]) for loop in loops} == {(True, False), (False, None)}
