"""Assembles the ASGI application from each noun's routes."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from vouchmem import features, logs, settings
from vouchmem.db import connections
from vouchmem.db.opening import open_store
from vouchmem.http import problems
from vouchmem.jobs.scheduler import scheduled
from vouchmem.policy.decide import rules
from vouchmem.recall.searcher import Searcher
from vouchmem.server import heap, openapi, orphans
from vouchmem.server.outermost import Outermost


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    logs.configure()
    orphans.exit_with_parent()
    async with AsyncExitStack() as stack:
        store = app.state.store = stack.enter_context(open_store(settings.load()))
        connections.limit_waits(store.engine, store.settings.database_timeout_seconds)
        rules(store.settings)
        searcher = app.state.searcher = Searcher(store)
        searcher.load_models()
        stack.enter_context(scheduled(store, searcher))
        stack.callback(searcher.closing.set)
        heap.settle()
        yield


def create() -> FastAPI:
    """A router may bring a lifespan of its own, which runs inside the one above."""
    heap.starting()  # a worker does not pass through the command's start
    app = FastAPIOffline(
        title="Vouchmem",
        version=version("vouchmem"),
        summary="Agents propose, people confirm, and every pack that leaves is recorded first.",
        redoc_url=None,
        lifespan=_lifespan,
        swagger_ui_parameters={"validatorUrl": None},
        generate_unique_id_function=lambda route: route.name,
    )
    # Routes are tried in order, so the busiest go first.
    busiest = {"vouchmem.recall.routes": 0, "vouchmem.memories.routes": 1}
    for module in sorted(features.modules("routes"), key=lambda module: busiest.get(module.__name__, 2)):
        app.include_router(module.router)
    for kind in problems.EXPECTED:
        app.add_exception_handler(kind, problems.handle)
    app.add_middleware(Outermost)
    openapi.complete(app)
    return app
