"""Many users at once, and then more than the server can take."""

import itertools
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor

from tests.bench.recall import bulk, options, systems
from tests.bench.report import p50, p95, table, timed

_USERS, _FLOOD, _ROUNDS = 32, 400, 4


def run(postgres):
    size, seconds = options.scaled(200), options.scaled(5, 1)
    texts, vectors, path = bulk.embedded(options.scaled(10_000))
    questions = bulk.questions(500)
    # Hindsight is several times slower for one user, and loading it for 32 takes minutes.
    peers = {"without": ("hindsight", "hindsight-reranked"), "BENCH_VECTORS": str(path)}
    with systems.started(postgres, **peers) as first, systems.started(postgres, **peers) as second:

        def load(system, numbers):
            users = [system.user() for _ in numbers]
            for number, user in zip(numbers, users, strict=True):
                part = slice(number * size, (number + 1) * size)
                if system.server:
                    bulk.insert(system.server, user.id, texts[part], vectors[part])
                else:
                    user.add(texts[part])
            system.analyse()
            _together(users, questions, 3)
            return users

        half = _USERS // 2
        with ThreadPoolExecutor() as pool:
            everybody = pool.map(lambda name: load(first[name], range(_USERS)), first)
            moved = pool.map(lambda name: load(second[name], range(half, _USERS)), first)
            one = dict(zip(first, everybody, strict=True))
            two = {name: [*one[name][:half], *users] for name, users in zip(first, moved, strict=True)}
        _compare(f"{_USERS} users with {size} memories each, one process", one, questions, seconds)
        _compare("the same, two processes", two, questions, seconds)
        if ours := first.get("vouchmem"):
            print(f"\n{systems.receipts_found(ours.server, one['vouchmem'])}")
            _flood(ours, one["vouchmem"], questions)


def _compare(title, users, questions, seconds):
    times, spent = defaultdict(list), Counter()
    for _, name in itertools.product(range(_ROUNDS), users):
        samples, took = timed(_together, users[name], questions, seconds)
        times[name] += samples
        spent[name] += took / 1000
    rates = {name: len(times[name]) / spent[name] for name in users}
    table(
        [title, "searches a second", "p50 ms", "p95 ms", "rate / mem0"],
        [[n, rates[n], p50(ms), p95(ms), rates.get("mem0") and rates[n] / rates["mem0"]] for n, ms in times.items()],
    )


def _together(users, questions, seconds):
    deadline = time.monotonic() + seconds

    def keep_asking(number):
        asked = itertools.islice(itertools.cycle(questions), number * 15, None)
        samples = []
        while time.monotonic() < deadline:
            samples.append(timed(users[number].search, next(asked))[1])
        return samples

    with ThreadPoolExecutor(len(users)) as pool:
        return list(itertools.chain.from_iterable(pool.map(keep_asking, range(len(users)))))


def _flood(ours, users, questions):
    """`/healthz` is answered on the event loop, so its time shows whether anything blocks that."""
    go, health = threading.Barrier(_FLOOD + 1), systems.Wire(ours.server.port)

    def ask(number):
        wire = systems.Wire(ours.server.port, users[number % len(users)].person.agent_token)
        go.wait()
        (response, _), took = timed(wire.send, "POST", "/v1/retrieve", {"query": questions[number]})
        return f"{response.status}{' with Retry-After' if response.getheader('Retry-After') else ''}", took

    with ThreadPoolExecutor(_FLOOD) as pool:
        asking, times = [pool.submit(ask, number) for number in range(_FLOOD)], defaultdict(list)
        go.wait()
        while not all(future.done() for future in asking):
            times["`/healthz` meanwhile"].append(timed(health.call, "GET", "/healthz")[1])
            time.sleep(0.05)
    for outcome, took in (future.result() for future in asking):
        times[outcome].append(took)
    table(
        [f"{_FLOOD} `best` retrieves at once", "count", "p50 ms", "longest ms"],
        [[outcome, len(ms), p50(ms), max(ms)] for outcome, ms in sorted(times.items())],
    )
    print(f"\nResident memory afterwards: {ours.resident_mb:.0f} MB")
