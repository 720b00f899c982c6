"""Backup and pruning, of OperatorService."""

from collections.abc import AsyncIterator
from contextlib import aclosing

from oracle.api.call import Call
from oracle.api.methods import OPERATOR, handles
from oracle.api.operator import SERVICE, chunks
from oracle.limits import check_number
from oracle.upkeep import pruning
from oracle.upkeep.backup import stream_backup
from verification_oracle.results import Pruned
from verification_oracle.v1 import operator_pb2 as pb
from verification_oracle.v1.common_pb2 import Chunk


@handles(SERVICE, "Backup", OPERATOR)
async def backup(call: Call, _request: pb.BackupRequest) -> AsyncIterator[Chunk]:
    async with aclosing(stream_backup(call.service.database.engine)) as pieces:
        async for piece in pieces:
            for chunk in chunks(piece):
                yield chunk


@handles(SERVICE, "Prune", OPERATOR)
async def prune(call: Call, request: pb.PruneRequest) -> Pruned:
    check_number("older_than_s", request.older_than_s, 0)
    service = call.service
    return await pruning.prune(service.database, service.log, service.clock(), request.older_than_s, call.caller.id)
