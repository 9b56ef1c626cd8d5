"""Sends plain SQL through libpq's pipeline, so that several statements share one round trip.

psycopg still adapts every value. Its cursors, and SQLAlchemy's results on top of them, are left out: for a statement
that Postgres answers in a tenth of a millisecond they took several times that, all of it under the GIL.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import psycopg
from psycopg.abc import Buffer, PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.pq import ConnStatus, ExecStatus, Format, TransactionStatus
from psycopg.pq.abc import PGresult
from psycopg.waiting import Ready, Wait

from vouchmem.db.replies import Reply, row_maker

_PLACEHOLDER = re.compile(r"%\((\w+)\)s|%%")
_MAX_PREPARED = 300


class _Queued(NamedTuple):
    command: bytes
    types: tuple[int, ...]
    parameters: Sequence[Buffer | None]
    formats: Sequence[Format] | None
    reply: Reply


class Pipeline:
    """One connection's. Between two calls of `wait` the connection is an ordinary one, which the ORM can use."""

    def __init__(self, connection: psycopg.Connection[Any], *, prepare: bool) -> None:
        self._connection = connection
        self._adapter = Transformer(connection)
        self._queued: list[_Queued] = []
        self._prepare = prepare
        self._names: dict[tuple[bytes, tuple[int, ...]], bytes] = {}
        self._prepared = 0
        self._numbers = count()

    def queue(self, statement: str, values: Mapping[str, Any]) -> Reply:
        command, names, formats = _numbered(statement)
        adapter, reply = self._adapter, Reply(self.wait)
        parameters = adapter.dump_sequence([values[name] for name in names], formats)
        self._queued.append(_Queued(command, adapter.types or (), parameters, adapter.formats, reply))
        return reply

    @property
    def failed(self) -> bool:
        return self._connection.pgconn.transaction_status == TransactionStatus.INERROR

    def discard(self) -> None:
        self._queued = []

    def wait(self) -> None:
        """Raises the first statement's error that fails. Postgres skips the ones after it."""
        if not self._queued:
            return
        queued, self._queued = self._queued, []
        if self._prepared > _MAX_PREPARED and self._connection.pgconn.transaction_status == TransactionStatus.IDLE:
            self._names, self._prepared = {}, 0
            self.queue("DEALLOCATE ALL", {}).all()
            self._names.clear()
        results: list[PGresult] = []
        try:
            replies = self._send(queued)
            self._connection.wait(self._receive(results))
            self._connection.pgconn.exit_pipeline_mode()
        except BaseException as error:
            self._connection.pgconn.finish()  # nothing tells how far the pipeline got
            if isinstance(error, psycopg.OperationalError):
                self._raise_failure(results)  # what Postgres said as it hung up
            raise
        if len(results) != len(replies):  # the error of an implicit commit, or of a server that is going down
            self._raise_failure(results)
            raise psycopg.OperationalError("The database did not answer every statement.")
        for reply, result in zip(replies, results, strict=True):
            if result.status == ExecStatus.FATAL_ERROR:
                # Some were perhaps never prepared, and a migration can spoil those that were.
                for each in queued:
                    self._names.pop((each.command, each.types), None)
                self._raise_failure([result])
            if reply:
                reply.fill(self._rows(result), result.command_tuples or 0)

    def _send(self, queued: list[_Queued]) -> list[Reply | None]:
        """For each result to come, the reply that it fills."""
        pgconn, replies = self._connection.pgconn, list[Reply | None]()
        pgconn.enter_pipeline_mode()
        for command, types, parameters, formats, reply in queued:
            if not self._prepare:
                pgconn.send_query_params(command, parameters, types, formats)
            else:
                if not (name := self._names.get((command, types))):
                    self._prepared += 1
                    name = self._names[command, types] = b"vouchmem_%d" % next(self._numbers)
                    pgconn.send_prepare(name, command, types)
                    replies.append(None)
                pgconn.send_query_prepared(name, parameters, formats)
            replies.append(reply)
        # This writes them out with the GIL released, unlike the sync. Postgres often takes the core over at once.
        pgconn.consume_input()
        pgconn.pipeline_sync()
        return replies

    def _receive(self, results: list[PGresult]) -> PQGen[None]:
        pgconn = self._connection.pgconn
        while pgconn.flush():
            if (yield Wait.RW) & Ready.R:
                pgconn.consume_input()
        while True:
            while pgconn.is_busy():
                if (yield Wait.R):
                    pgconn.consume_input()
            if result := pgconn.get_result():
                if result.status == ExecStatus.PIPELINE_SYNC:
                    return
                results.append(result)
            elif pgconn.status == ConnStatus.BAD:
                raise psycopg.OperationalError("The connection was lost.")

    def _rows(self, result: PGresult) -> list[Any]:
        if not (rows := result.ntuples):
            return []
        self._adapter.set_pgresult(result)
        try:
            return self._adapter.load_rows(0, rows, row_maker(*map(result.fname, range(result.nfields))))
        finally:
            self._adapter.set_pgresult(None)

    @staticmethod
    def _raise_failure(results: list[PGresult]) -> None:
        for result in results:
            if result.status == ExecStatus.FATAL_ERROR:
                raise psycopg.errors.error_from_result(result)


@lru_cache(maxsize=1024)
def _numbered(statement: str) -> tuple[bytes, list[str], list[PyFormat]]:
    """The statement with `$1` in place of `%(name)s`, and the names in that order."""
    numbers: dict[str, int] = {}
    command = _PLACEHOLDER.sub(lambda m: f"${numbers.setdefault(m[1], len(numbers) + 1)}" if m[1] else "%", statement)
    return command.encode(), list(numbers), [PyFormat.AUTO] * len(numbers)
