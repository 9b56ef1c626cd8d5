"""Connections that notice a database that has vanished, or hangs without a word."""

from typing import Any

import psycopg
from psycopg.abc import RV, PQGen
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus
from sqlalchemy import Engine, event

from vouchmem.db.pipeline import Pipeline

APPLICATION = "vouchmem"
# With these, the kernel gives up on a silent host after about 8 s. Its own default is two hours.
_DEFAULTS = {
    "connect_timeout": 5,
    "keepalives_idle": 4,
    "keepalives_interval": 1,
    "keepalives_count": 4,
    "tcp_user_timeout": 8000,
    "fallback_application_name": APPLICATION,
}
_PING_SECONDS = 4


class Connection(psycopg.Connection[Any]):
    """Waits `patience` seconds for an answer. `statement_timeout` is no help when Postgres itself is stuck."""

    patience: float | None = None
    statements: Pipeline

    def wait(self, gen: PQGen[RV], interval: float = 0.1, timeout: float | None = None) -> RV:
        if timeout is not None:
            return super().wait(gen, interval, timeout)
        try:
            return super().wait(gen, interval, self.patience)
        except psycopg.OperationalError:
            # A statement is still under way, so the pool must not hand this connection out again.
            if self.pgconn.transaction_status == TransactionStatus.ACTIVE:
                self.pgconn.finish()
            raise


def connect(url: str, **options: Any) -> Connection:
    """A parameter in the URL wins over the defaults above."""
    given = conninfo_to_dict(url)
    defaults: dict[str, Any] = {name: value for name, value in _DEFAULTS.items() if name not in given}
    return Connection.connect(url, **{**defaults, "client_encoding": "utf8", **options})


def limit_waits(engine: Engine, seconds: float) -> None:
    """For a server's pool. Commands and migrations may take as long as they need."""

    @event.listens_for(engine, "checkout")
    def in_use(connection: Connection, *_: object) -> None:
        connection.patience = seconds

    # The pool pings a connection before the checkout event, and a ping has no reason to be slow.
    @event.listens_for(engine, "checkin")
    def idle(connection: Connection | None, *_: object) -> None:
        if connection is not None:
            connection.patience = min(seconds, _PING_SECONDS)


def refuse_transactions(engine: Engine) -> None:
    """Open transactions finish, and new ones fail."""

    @event.listens_for(engine, "checkout")
    def refuse(*_: object) -> None:
        raise psycopg.OperationalError("The server is shutting down.")
