"""Each door behind one interface, as its users reach it."""

import asyncio
import json
import os
import sys
from contextlib import asynccontextmanager
from dataclasses import asdict

import grpc
import httpx
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from verification_oracle import Agent, AsyncAgent, OracleError
from verification_oracle.records import read
from verification_oracle.v1 import agent_pb2, agent_pb2_grpc

PAST_THE_LIMIT = (256 << 20) + 1


class TurnedAway(Exception):
    """The door gave a message in place of a reply."""


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def post(lab, path, token, **options):
    return httpx.post(
        lab.server.url + path, **{"headers": bearer(token), "trust_env": False, "verify": False} | options
    )


def mcp_stdio(lab, token, **options):
    environment = os.environ | {"ORACLE_ADDRESS": lab.server.address, "ORACLE_TOKEN": token}
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "oracle", "mcp"], env=environment, cwd=lab.folder
    )
    return Client(command, **options)


@asynccontextmanager
async def mcp_http(lab, token, headers=None, **options):
    async with (
        httpx2.AsyncClient(headers=bearer(token) | (headers or {}), trust_env=False, timeout=60) as http,
        Client(streamable_http_client(lab.server.url + "/mcp", http_client=http), **options) as client,
    ):
        yield client


class Door:
    """`check` gives the replies' fields. `malformed` sends no proper request, and `oversize` too large an answer."""

    def __init__(self, lab):
        self.lab = lab

    def oversize_file(self):
        path = self.lab.folder / "huge.txt"
        with path.open("wb") as file:
            file.truncate(PAST_THE_LIMIT)
        return path


class Stubs(Door):
    def _call(self, token, send):
        with grpc.insecure_channel(self.lab.server.address, [("grpc.enable_http_proxy", 0)]) as channel:
            try:
                return asdict(read(send(channel, metadata=[("authorization", f"Bearer {token}")])))
            except grpc.RpcError as error:
                raise TurnedAway(error.details()) from None

    def check(self, token, *answers):
        def one(answer):
            request = agent_pb2.CheckRequest(answer={"text": answer})
            return self._call(token, lambda c, **options: agent_pb2_grpc.AgentServiceStub(c).Check(request, **options))

        return [one(answer) for answer in answers]

    def malformed(self, token):
        path = "/verification_oracle.v1.AgentService/Check"
        self._call(token, lambda channel, **options: channel.unary_unary(path)(b"\xff\xff", **options))

    def oversize(self, token):
        parts = iter([agent_pb2.CheckPart(request={"answer": {"streamed_size": PAST_THE_LIMIT}})])
        return self._call(token, lambda c, **options: agent_pb2_grpc.AgentServiceStub(c).StreamCheck(parts, **options))


class Python(Door):
    def _ask(self, token, *arguments):
        return Agent(self.lab.server.address, token).check(*arguments)

    def _check(self, token, *arguments):
        try:
            return asdict(self._ask(token, *arguments))
        except OracleError as error:
            raise TurnedAway(str(error)) from None

    def check(self, token, *answers):
        return [self._check(token, answer) for answer in answers]

    def malformed(self, token):
        self._check(token, "7", "x" * 1000)

    def oversize(self, token):
        return self._check(token, self.oversize_file())


class AsyncPython(Python):
    def _ask(self, token, *arguments):
        async def ask():
            async with AsyncAgent(self.lab.server.address, token) as agent:
                return await agent.check(*arguments)

        return asyncio.run(ask())


class Http(Door):
    def _post(self, path, token, **options):
        response = post(self.lab, path, token, **options)
        if response.is_error:
            raise TurnedAway(response.json()["message"])
        return response.json()

    def check(self, token, *answers):
        return [self._post("/v1/Check", token, json={"answer": answer}) for answer in answers]

    def malformed(self, token):
        self._post("/v1/Check", token, content=b'{"answer": ')

    def oversize(self, token):
        with self.oversize_file().open("rb") as file:
            return self._post("/v1/StreamCheck", token, content=file)


class McpStdio(Door):
    connect = staticmethod(mcp_stdio)

    def _call(self, token, *calls):
        async def call():
            async with self.connect(self.lab, token) as client:
                return [await client.call_tool("oracle_check", arguments) for arguments in calls]

        results = asyncio.run(call())
        for result in results:
            if result.is_error:
                raise TurnedAway(result.content[0].text)
            assert result.content[0].text == result.structured_content["message"]
        return [result.structured_content for result in results]

    def check(self, token, *answers):
        return self._call(token, *({"answer": answer} for answer in answers))

    def malformed(self, token):
        self._call(token, {"guess": "7"})

    def oversize(self, token):
        return self._call(token, {"submission_path": self.oversize_file().name})[0]


class McpHttp(McpStdio):
    connect = staticmethod(mcp_http)

    def _knock(self, token, **options):
        """The SDK's client doesn't show the body of an HTTP error."""
        response = post(self.lab, "/mcp", token, **options)
        if response.status_code in (401, 403, 413):
            raise TurnedAway(response.json()["message"])

    def check(self, token, *answers):
        self._knock(token, json={})
        return super().check(token, *answers)

    def oversize(self, token):
        with self.oversize_file().open("rb") as file:
            self._knock(token, content=file)


class CommandLine(Door):
    def _run(self, token, *arguments):
        done = self.lab.cli("check", "--json", *arguments, token=token)
        if not done.stdout:
            assert done.returncode == 1
            raise TurnedAway(done.stderr.removeprefix("error: "))
        reply = json.loads(done.stdout)
        assert done.returncode == (reply["outcome"] != "scored")
        return reply

    def check(self, token, *answers):
        return [self._run(token, "--answer", answer) for answer in answers]

    def malformed(self, token):
        self._run(token, "missing.txt")

    def oversize(self, token):
        return self._run(token, self.oversize_file().name)


DOORS = {
    "grpc": Stubs,
    "python": Python,
    "async-python": AsyncPython,
    "http": Http,
    "mcp-stdio": McpStdio,
    "mcp-http": McpHttp,
    "cli": CommandLine,
}
