"""The product beside its alternatives. Each function yields rows of the table in docs/speed.md."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from benchmarks import dashboard, state_diff
from benchmarks.speed import baselines, data, load, rig
from tests.support.lab import UNLIMITED_RATE
from verification_oracle import Agent
from verification_oracle.v1.agent_pb2 import CheckRequest
from verification_oracle.v1.common_pb2 import Reply

CHECKS_A_RUN = 3


@dataclass
class Row:
    work: str
    ours: str
    baseline: str
    ratio: float
    target: str


def three_a_run(lab, tasks, answers):
    """Pairs of a token and an answer, where each task has one run. A run's checks are far apart."""
    tokens = [run.token for run in rig.open_runs(lab, tasks)]
    return list(zip(tokens * CHECKS_A_RUN, answers, strict=True))


def serialized(checks):
    def message(answer):
        content = {"text": answer} if isinstance(answer, str) else {"data": answer}
        return CheckRequest(answer=content, request_id=os.urandom(16).hex()).SerializeToString()

    return [(token, message(answer)) for token, answer in checks]


def check_rate(lab, checks, warm_up=300):
    requests, address = serialized(checks), lab.server.address
    load.grpc_calls(address, load.CHECK, requests[:warm_up])
    timed = requests[warm_up:]
    rate, replies = rig.rate(lab.server.process, len(timed), lambda: load.grpc_calls(address, load.CHECK, timed))
    assert {Reply.FromString(reply).outcome for reply in replies} == {"scored"}
    return rate


def upload_rate(lab, checks, warm_up=300):
    """Through the JSON API, with each answer as a request's body."""
    send = partial(load.http_posts, lab.server.url, "/v1/StreamCheck")
    send(checks[:warm_up])
    rate, replies = rig.rate(lab.server.process, len(checks) - warm_up, lambda: send(checks[warm_up:]))
    assert {json.loads(reply)["outcome"] for reply in replies} == {"scored"}
    return rate


def baseline_rate(name, folder, path, bodies, in_flight=load.IN_FLIGHT):
    send = load.grpc_calls if name == "grpc" else load.http_posts
    requests = [("", body) for body in bodies]
    with rig.baseline(name, folder) as (address, process):
        send(address, path, requests[:100], in_flight)
        return rig.rate(process, len(requests), lambda: send(address, path, requests, in_flight))[0]


def table_checks():
    key, answers = data.labelled_table(613, 18_000)
    with rig.ours() as lab:
        task = lab.add_table([], "mcc", files={"key.csv": key})
        rate = check_rate(lab, three_a_run(lab, [task] * 3000, answers[:9000]))
        over_http = upload_rate(lab, three_a_run(lab, [task] * 3000, answers[9000:]))
        (lab.folder / "key.csv").write_bytes(key)
        fastapi = baseline_rate("fastapi", lab.folder, "/check", answers[:6000])
        paper = baseline_rate("paper", lab.folder, "/", answers[:1000], in_flight=4)
    for door, ours in (("gRPC", rate), ("HTTP", over_http)):
        work = f"Checks on a 613-row table, {door}"
        yield Row(work, f"{ours:,.0f}/s", f"FastAPI with pandas, {fastapi:,.0f}/s", ours / fastapi, "at least 2")
        yield Row(work, f"{ours:,.0f}/s", f"The paper's design, {paper:,.0f}/s", ours / paper, "at least 10")


def short_checks():
    with rig.ours() as lab:
        rate = check_rate(lab, three_a_run(lab, data.add_numbers(lab, 1000) * 10, data.replies(30_000)))
        empty = baseline_rate("grpc", lab.folder, "/Empty/Call", [b""] * 40_000)
    yield Row(
        "Checks on short answers",
        f"{rate:,.0f}/s",
        f"An empty grpcio call, {empty:,.0f}/s",
        rate / empty,
        "at least 0.5",
    )


def batch_rate(lab, tasks, count):
    """From three trainers, with one answer to each task in a batch."""
    warm_up, *timed = [list(zip(tasks, data.replies(len(tasks), seed), strict=True)) for seed in range(count + 1)]
    lab.harness.score(warm_up)
    with ThreadPoolExecutor(3) as trainers:
        items = count * len(tasks)
        rate, results = rig.rate(lab.server.process, items, lambda: list(trainers.map(lab.harness.score, timed)))
    assert {result.outcome for batch in results for result in batch} == {"scored"}
    return rate


def batches():
    with rig.ours() as lab:
        rate = batch_rate(lab, data.add_numbers(lab, 1000), 200)
        empty = baseline_rate("fastapi", lab.folder, "/empty", [b""] * 40_000)
    baseline = f"An empty FastAPI call, {empty:,.0f}/s"
    yield Row("Short answers in batches of 1,000", f"{rate:,.0f}/s", baseline, rate / empty, "at least 5")


def scored(agent, answer):
    reply = agent.check(answer)
    assert reply.outcome == "scored", reply
    return reply


def check_ms(lab, task, answers):
    """The median time of a check through the Python client, after one that loads the task."""
    agents = [lab.open(task)[1] for _ in answers]
    return statistics.median(rig.times_ms(lambda pair: scored(*pair), zip(agents, answers, strict=True))[1:])


def million_rows():
    key, answers = data.shuffled_table(1_000_000, 8)
    with rig.ours() as lab:
        task = lab.add_table([], "r2", files={"key.csv": key})
        paths = [lab.folder / f"{number}.csv" for number in range(len(answers) + 1)]
        for path, content in zip(paths, (key, *answers), strict=True):
            path.write_bytes(content)
        with rig.peak_memory(lab.server.process) as peak:
            ms = check_ms(lab, task, paths[1:])
        pandas = rig.median_ms(lambda path: baselines.pandas_r2(paths[0], path), paths[1:4])
        ours, baseline = f"{ms:,.0f} ms, {peak[0]:,.0f} MB", f"pandas with scikit-learn, {pandas:,.0f} ms"
        yield Row("A million shuffled rows", ours, baseline, pandas / ms, "at least 10, under 600 MB")
        yield _short_beside_large(lab, task, answers[0])


def _short_beside_large(lab, large_task, large_answer):
    checks = three_a_run(lab, data.add_numbers(lab, 100) * 40, data.replies(12_000))

    def times(part):
        return rig.times_ms(lambda check: scored(Agent(lab.server.address, check[0]), check[1]), part)

    def keep_busy():
        for _ in range(200):
            if done.is_set():
                return
            # The last line moves to the top, which shifts every stored chunk.
            body, _, last = answer[0][len(b"id,label\n") : -1].rpartition(b"\n")
            answer[0] = b"".join((b"id,label\n", last, b"\n", body, b"\n"))
            scored(lab.open(large_task)[1], answer[0])

    answer, done = [large_answer], threading.Event()
    times(checks[:2000])
    idle = rig.p99(times(checks[2000:7000]))
    with ThreadPoolExecutor(1) as pool:
        large = pool.submit(keep_busy)
        busy = rig.p99(times(checks[7000:]))
        done.set()
        large.result()
    work = "p99 of short checks beside million-row answers"
    return Row(work, f"{busy:.2f} ms", f"On an idle server, {idle:.2f} ms", busy / idle, "at most 10")


def add_state(lab, before, reference):
    files = {"before": before, "reference": reference}
    return lab.add(files=files, checker="state", before="before", reference="reference", feedback=UNLIMITED_RATE)


def large_database():
    with rig.ours() as lab:
        before = state_diff.make_database(lab.folder / "before")
        reference, *answers = (
            state_diff.changed_copy(before, lab.folder / str(n), state_diff.FEW, amount=n) for n in range(12)
        )
        ms = check_ms(lab, add_state(lab, before.read_bytes(), reference.read_bytes()), answers)
        sqldiff = state_diff.time_sqldiff(before, reference)
    yield Row("A state of 300,000 rows", f"{ms:,.0f} ms", f"sqldiff, {sqldiff:,.0f} ms", sqldiff / ms, "at least 1")


def json_state():
    from deepdiff import DeepDiff

    document = state_diff.make_document()
    reference, *answers = (json.dumps(state_diff.changed_document(document, f"status {n}")) for n in range(12))
    with rig.ours() as lab:
        ms = check_ms(lab, add_state(lab, json.dumps(document), reference), answers)
    expected = json.loads(reference)
    deepdiff = rig.median_ms(lambda answer: DeepDiff(expected, json.loads(answer)), answers[:3])
    yield Row("A 3 MB JSON state", f"{ms:,.0f} ms", f"DeepDiff, {deepdiff:,.0f} ms", deepdiff / ms, "at least 30")


def idle_latency():
    key, answers = data.labelled_table(613, 6000)
    with rig.ours() as lab:
        checks = three_a_run(lab, [lab.add_table([], "mcc", files={"key.csv": key})] * 2000, answers)
        times = rig.times_ms(lambda check: scored(Agent(lab.server.address, check[0]), check[1]), checks)[500:]
    median, p99 = statistics.median(times), rig.p99(times)
    yield Row("p99 of one table check", f"{p99:.2f} ms", f"Its median, {median:.2f} ms", p99 / median, "under 3")


def shell_check():
    def run(command, token=""):
        environment = os.environ | {"ORACLE_ADDRESS": lab.server.address, "ORACLE_TOKEN": token}
        subprocess.run(command, env=environment, cwd=lab.folder, stdout=subprocess.DEVNULL, check=True)

    with rig.ours() as lab:
        (lab.folder / "answer.txt").write_text(data.replies(1)[0])
        command = [Path(sys.executable).with_name("oracle"), "check", "answer.txt"]
        ms = rig.median_ms(lambda each: run(command, each.token), rig.open_runs(lab, data.add_numbers(lab, 30)))
        floor = rig.median_ms(lambda _: run([sys.executable, "-c", "import grpc"]), range(30))
    yield Row("`oracle check` from a shell", f"{ms:.0f} ms", f"`import grpc`, {floor:.0f} ms", ms / floor, "under 2")


def report():
    def run(_):
        assert lab.cli("report", "--html", "report.html").returncode == 0

    with tempfile.TemporaryDirectory() as folder:
        dashboard.fill(Path(folder), 70_000, tasks=100)
        with rig.ours(data=Path(folder)) as lab:
            seconds = rig.median_ms(run, range(3)) / 1000
            trials = len(json.loads(lab.cli("report", "--json").stdout)["trials"])
    yield Row(f"`oracle report --html` on {trials:,} trials", f"{seconds:.2f} s", "3 s", seconds / 3, "under 1")


ALL = table_checks, short_checks, batches, million_rows, large_database, json_state, idle_latency, shell_check, report
