"""What a plain SQL statement answered."""

from collections import namedtuple
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import Any

import psycopg


class Reply:
    """Rows are named tuples. Reading the reply to a queued statement sends the queue, and waits."""

    __slots__ = ("_count", "_rows", "_wait")

    def __init__(self, wait: Callable[[], None]) -> None:
        self._wait = wait
        self._rows: list[Any] | None = None
        self._count = 0

    def fill(self, rows: list[Any], count: int) -> None:
        self._rows, self._count = rows, count

    @property
    def arrived(self) -> bool:
        return self._rows is not None

    def all(self) -> list[Any]:
        if self._rows is None:
            self._wait()
        if self._rows is None:
            raise psycopg.errors.PipelineAborted("This statement, or one before it, failed.")
        return self._rows

    def __iter__(self) -> Iterator[Any]:
        return iter(self.all())

    @property
    def rowcount(self) -> int:
        self.all()
        return self._count

    def first(self) -> Any:
        """None if there is no row."""
        return rows[0] if (rows := self.all()) else None

    def one(self) -> Any:
        (row,) = self.all()
        return row

    def scalar(self) -> Any:
        """None if there is no row."""
        return rows[0][0] if (rows := self.all()) else None

    def scalars(self) -> list[Any]:
        return [row[0] for row in self.all()]


@lru_cache(maxsize=512)
def row_maker(*columns: bytes | None) -> Callable[[Any], Any]:
    row: Any = namedtuple("row", [(column or b"").decode() for column in columns], rename=True)  # type: ignore[misc]
    return partial(tuple.__new__, row)
