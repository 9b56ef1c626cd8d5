"""What the gateway adds to a recall and a direct call, against an upstream that answers at once."""

from collections import defaultdict

from tests.bench import sets
from tests.bench.report import p50, table, timed
from tests.support import servers, upstreams
from tests.support.captures import assistant, user
from tests.support.people import Person

ROUNDS = 150
HISTORY = [user("Tell me more about that, please. " * 5), assistant("Here is some more about it. " * 30)] * 10


def post(client, path, body):
    client.post(path, json=body).raise_for_status()


def added(person, vendor, queries, history, stream):
    """The three calls take turns, so that other load on the machine falls on all alike."""
    times, direct = defaultdict(list), person.server.client()
    for query in queries:
        chat = {"model": "small", "stream": stream, "messages": [*history, user(query)]}
        times["recall"].append(timed(post, person.agent, "/v1/retrieve", {"query": query, "mode": "fast"})[1])
        times["direct"].append(timed(post, direct, f"{vendor.url}/chat/completions", chat)[1])
        times["gateway"].append(timed(post, person.agent, "/v1/chat/completions", chat)[1])
    extra = [whole - recall - call for recall, call, whole in zip(*times.values(), strict=True)]
    return [*map(p50, times.values()), p50(extra)]


def main():
    store = sets.load("facts")[0]
    queries = [query["text"] for query in store["queries"] * ROUNDS][:ROUNDS]
    with (
        upstreams.upstream() as vendor,
        servers.scratch_folder() as folder,
        servers.Install(folder, gateway_url=vendor.url, gateway_mode="fast", reranker="none").serve() as server,
    ):
        person = Person(server)
        written = [person.write(text) for text in dict.fromkeys(store["memories"][:100])]
        rows = [
            ["one message", *added(person, vendor, queries, [], False)],
            ["one message, streamed", *added(person, vendor, queries, [], True)],
            ["21 messages", *added(person, vendor, queries, HISTORY, False)],
        ]
        person.delete(written[0])
        rows.append(["21 messages, after a delete", *added(person, vendor, queries, HISTORY, False)])
    table(["request", "retrieve ms", "upstream ms", "gateway ms", "added ms, p50"], rows)
