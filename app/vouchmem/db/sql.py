"""Plain SQL inside a transaction, for the hot path and for set-based statements."""

from collections.abc import Iterable
from typing import Any
from uuid import UUID

from sqlmodel import Session

from vouchmem.db.replies import Reply
from vouchmem.db.transactions import Transaction


def run(db: Session, statement: str, /, **values: Any) -> Reply:
    """One statement, whose values bind to `%(name)s`. Pending ORM changes are written first."""
    reply = queue(db, statement, **values)
    reply.all()
    return reply


def queue(db: Session, statement: str, /, **values: Any) -> Reply:
    """Like `run`, but the statement travels with the next one that is waited for, which also raises its error."""
    assert isinstance(db, Transaction)
    return db.queue(statement, values)


def commit(db: Session) -> None:
    """Commit ahead of the block's end, in one round trip with what is queued. Nothing may follow."""
    assert isinstance(db, Transaction)
    db.finish()


def array(items: Iterable[UUID | int]) -> str:
    """For a parameter that is cast to an array. psycopg takes far longer to adapt a list."""
    return "{" + ",".join(map(str, items)) + "}"


def contains(text: str) -> str:
    """A LIKE pattern that matches `text` anywhere, with its wildcards taken literally."""
    return "%" + text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_") + "%"
