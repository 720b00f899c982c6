"""The topology of docker-compose.yml as plain processes on loopback, with deploy/'s own configuration files."""

import os
import random
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx

from oracle.tokens import new_token
from tests.support.lab import ORACLE
from tests.support.shared import require

DEPLOY = Path(__file__).parents[2] / "deploy"

# Below the ports that the system hands out, so that a killed replica finds its own still free.
_ports = iter(random.sample(range(20_000, 32_000), 12_000))


def free_address():
    while True:
        try:
            with socket.create_server(("127.0.0.1", port := next(_ports))):
                return f"127.0.0.1:{port}"
        except OSError:
            continue


def program(name, package=None):
    path = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    require(path, f"needs {name}: apt-get install {package or name}")
    return path


def until(condition, seconds=120, pause_s=0.05):
    """Polls until the condition gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(pause_s)
    return result


def status(url):
    """The HTTP status, or None if nothing answers."""
    try:
        return httpx.get(url, trust_env=False, verify=False).status_code
    except httpx.TransportError:
        return None


@contextmanager
def running(command, log, **options):
    with log.open("ab") as output, subprocess.Popen(command, stdout=output, stderr=output, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Replica:
    """`oracle serve` on fixed ports, which can be killed and started again."""

    def __init__(self, folder, database_url, operator_token):
        self.address, self.http, self.operator_token = free_address(), free_address(), operator_token
        self.url, self.log = f"http://{self.http}", folder / "output"
        self._stack = ExitStack()
        self._environment = os.environ | {
            "ORACLE_DATA": str(folder / "data"),
            "ORACLE_LISTEN": self.address,
            "ORACLE_HTTP": self.http,
            "ORACLE_DATABASE_URL": database_url,
            "ORACLE_OPERATOR_TOKEN": operator_token,
            "ORACLE_BEHIND_PROXY": "1",
            "TMPDIR": str(folder),  # A killed replica can't remove its workers' folders.
        }
        folder.mkdir()

    def start(self):
        self.process = self._stack.enter_context(running([*ORACLE, "serve"], self.log, env=self._environment))

    def healthy(self):
        assert self.process.poll() is None, self.log.read_text()
        return status(f"{self.url}/health") == 200

    def kill(self):
        self._stack.close()

    def restart(self):
        self.kill()
        self.start()
        until(self.healthy)


class Cluster:
    """Replicas that start at the same moment, behind HAProxy. `address` and `url` are the proxy's."""

    def __init__(self, folder, database_url, replicas=3):
        self.folder, self.database_url, self.operator_token = folder, database_url, new_token("operator")
        self.replicas = [Replica(folder / f"replica-{n}", database_url, self.operator_token) for n in range(replicas)]

    def __enter__(self):
        with ExitStack() as stack:
            for replica in self.replicas:
                stack.callback(replica.kill)
                replica.start()
            self.until_healthy()
            self.address, http = stack.enter_context(self.proxy())
            self.url = f"http://{http}"
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def until_healthy(self):
        until(lambda: all(replica.healthy() for replica in self.replicas))

    @contextmanager
    def proxy(self, **environment):
        """Yields its gRPC and HTTP addresses."""
        grpc, http = free_address(), free_address()
        environment |= {"PROXY_GRPC": grpc, "PROXY_HTTP": http}
        for number, replica in enumerate(self.replicas, 1):
            environment |= {f"REPLICA_{number}_GRPC": replica.address, f"REPLICA_{number}_HTTP": replica.http}
        log, scheme = self.folder / "haproxy.log", "https" if "PROXY_TLS_PEM" in environment else "http"
        with running([program("haproxy"), "-db", "-f", DEPLOY / "haproxy.cfg"], log, env=environment) as process:
            until(lambda: process.poll() is not None or status(f"{scheme}://{http}/health") == 200)
            assert process.poll() is None, log.read_text()
            yield grpc, http
