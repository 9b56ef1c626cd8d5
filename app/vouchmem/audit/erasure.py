"""Takes deleted text out of the record, in a way that the chain can vouch for."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from uuid import UUID

from vouchmem.accounts.owners import Held
from vouchmem.audit import chain, marks, spool
from vouchmem.audit.copies import Copies as Copies
from vouchmem.audit.copies import Range, fill
from vouchmem.audit.events import Kind
from vouchmem.db import sql

_BATCH = 200


def sent_texts(held: Held, memory_ids: Sequence[UUID]) -> dict[UUID, set[str]]:
    """What the record still holds of these memories. After a purge, it is the only copy."""
    chain.reach_table(held.store, held.db)
    rows = sql.run(
        held.db,
        """SELECT DISTINCT ON (memory_id, version) memory_id,
                  substr(payload, span_start + 1, span_end - span_start)
           FROM sends JOIN turn_events USING (owner_id, seq)
           WHERE owner_id = %(owner)s AND memory_id = ANY(%(ids)s) AND kind = 'inject'
           ORDER BY memory_id, version, payload IS NULL, seq DESC""",
        owner=held.owner_id,
        ids=list(memory_ids),
    )
    found: dict[UUID, set[str]] = {}
    for memory_id, text in rows:
        found.setdefault(memory_id, set()).update([text] if text else [])
    return found


def erase(held: Held, memory_ids: Sequence[UUID], copies: Copies, source_turns: Mapping[UUID, Collection[str]]) -> None:
    """Erase the memories' spans, all `copies`, and in each source turn its words however short."""
    chain.reach_table(held.store, held.db)
    in_turns = {turn_id: Copies(texts, min_chars=1) for turn_id, texts in source_turns.items()}

    def find(text: str, turn_id: UUID | None) -> list[Range]:
        return copies.ranges(text) + (in_turns[turn_id].ranges(text) if turn_id in in_turns else [])

    spans: dict[int, list[Range]] = defaultdict(list)
    statement = """SELECT seq, span_start, span_end FROM sends
                   WHERE owner_id = %(owner)s AND memory_id = ANY(%(ids)s)"""
    for seq, start, end in sql.run(held.db, statement, owner=held.owner_id, ids=list(memory_ids)):
        spans[seq].append((start, end))
    suspects = sql.run(
        held.db,
        """SELECT seq FROM turn_events WHERE owner_id = %(owner)s AND payload <> ''
           AND (payload LIKE ANY(%(patterns)s::text[]) OR turn_id = ANY(%(turns)s::uuid[]))""",
        owner=held.owner_id,
        patterns=copies.patterns,
        turns=list(source_turns),
    ).scalars()
    for batch in _batches(sorted({*spans, *suspects})):
        statement = """SELECT seq, turn_id, kind, payload FROM turn_events
                       WHERE owner_id = %(owner)s AND seq = ANY(%(seqs)s) AND payload <> ''"""
        changed = {}
        for seq, turn_id, kind, payload in sql.run(held.db, statement, owner=held.owner_id, seqs=batch):
            ranges = [*spans.get(seq, ()), *find(payload, None if kind == Kind.INJECT else turn_id)]
            if ranges and (erased := fill(payload, ranges)) != payload:
                changed[seq] = erased
        if changed:
            rewrite(held, changed)
    marks.keep(held, memory_ids, copies, in_turns)
    spool.erase(held, set(memory_ids), find)


def rewrite(held: Held, payloads: dict[int, str]) -> None:
    macs = {
        str(seq): chain.payload_mac(held.store.secret, held.owner_id, seq, chain.content_hash(payload)).hex()
        for seq, payload in payloads.items()
    }
    chain.record(held, Kind.AUDIT_ERASE, macs=macs)
    sql.run(
        held.db,
        """UPDATE turn_events e
           SET payload = new.payload, content_hash = NULL, redacted = 'deleted', erased_by = %(by)s
           FROM unnest(%(seqs)s::bigint[], %(payloads)s::text[]) AS new (seq, payload)
           WHERE e.owner_id = %(owner)s AND e.seq = new.seq""",
        owner=held.owner_id,
        by=held.chain_seq,
        seqs=list(payloads),
        payloads=list(payloads.values()),
    )


def _batches(seqs: list[int]) -> Iterator[list[int]]:
    remaining = iter(seqs)
    while batch := list(islice(remaining, _BATCH)):
        yield batch
