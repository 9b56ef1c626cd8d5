from vouchmem.http.direct import DirectRoute
from vouchmem.http.routing import Call, action, api_router
from vouchmem.recall import service
from vouchmem.recall.schemas import Retrieval, Retrieved

router = api_router("Recall", DirectRoute)


@router.post("/v1/retrieve", **action("memory.retrieve"))
def retrieve(call: Call, asked: Retrieval) -> Retrieved:
    """The pack for a query. Its exact bytes are committed to `turn_events` before it is sent."""
    return service.retrieve(call.store, call.searcher, call.caller, asked)
