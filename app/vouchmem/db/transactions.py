"""One transaction, for plain SQL and for the ORM, which is set up only if it is used."""

from collections.abc import Mapping
from typing import Any

import psycopg
from sqlalchemy import Connection, Engine, PoolProxiedConnection
from sqlmodel import Session

from vouchmem.db.pipeline import Pipeline
from vouchmem.db.replies import Reply


class Transaction(Session):
    """Statements reach Postgres in the order in which they were made, whichever of the two made them."""

    def __init__(self, engine: Engine, pooled: PoolProxiedConnection, pipeline: Pipeline) -> None:
        super().__init__(expire_on_commit=False)
        self.pipeline = pipeline
        self._engine, self._pooled = engine, pooled
        self._bound: Connection | None = None
        self._finished = False
        pipeline.queue("BEGIN", {})

    def get_bind(self, *_: Any, **__: Any) -> Connection:
        """The ORM asks this before each of its statements."""
        self._require_open()
        self.pipeline.wait()
        if self._bound is None:
            self._bound = Connection(self._engine, self._pooled)
        return self._bound

    def queue(self, statement: str, values: Mapping[str, Any]) -> Reply:
        if self.in_transaction():
            self.flush()
        self._require_open()
        return self.pipeline.queue(statement, values)

    def finish(self) -> None:
        """Send what is queued, and commit. If one of those statements fails, the transaction is still open."""
        if not self._finished:
            if self.pipeline.failed:  # Postgres would answer the commit by rolling back, with no error
                raise psycopg.errors.InFailedSqlTransaction("A statement of this transaction failed.")
            self.queue("COMMIT", {}).all()
            self._finished = True

    def _require_open(self) -> None:
        """After a commit, or a flush that failed and rolled back, a statement would commit by itself."""
        if self._finished or not self.is_active:
            raise psycopg.errors.NoActiveSqlTransaction("The transaction has ended.")

    def release(self) -> None:
        """Lets go of the ORM's objects. What was not committed is rolled back."""
        self._finished = True
        self.pipeline.discard()
        if self.in_transaction():
            self.close()
