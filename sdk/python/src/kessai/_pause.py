"""What the server is sent when a run pauses."""

from typing import Any

from agents import RunContextWrapper, RunResult, RunResultStreaming, ToolApprovalItem

from ._api import log
from ._calls import Call, find_tool
from ._evidence import Evidence
from ._helpers import BEFORE_HOOK, resolved
from ._json import jsonable


async def pause_of(result: RunResult | RunResultStreaming, evidence: Evidence) -> dict[str, Any]:
    state = result.to_state()
    calls = [
        {
            "index": index,
            "before": await _before(item, result.context_wrapper),
            "guardrails": list(evidence.reports.get(Call.pending(item), {}).values()),
        }
        for index, item in enumerate(state.get_interruptions())
    ]
    return {"state": state.to_string(), "calls": calls}


async def _before(item: ToolApprovalItem, context: RunContextWrapper[Any]) -> Any:
    hook = getattr(find_tool(item.agent.tools, item), BEFORE_HOOK, None)
    if hook is None:
        return None
    try:
        return jsonable(await resolved(hook(Call.pending(item).parsed_arguments(), context)))
    except Exception:
        # The arguments are the model's and may be anything. That must not cost the run.
        log.exception("The review of %s has no `before` record.", item.tool_name)
        return None
