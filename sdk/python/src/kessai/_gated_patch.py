"""Puts the gate into an apply_patch tool, whose editor gets a call one operation at a time."""

import json
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

from agents import ApplyPatchOperation, ApplyPatchResult, ApplyPatchTool

from ._calls import Call
from ._gate import Approval, Gate, current_gate, stored_output
from ._gated_tools import GATED
from ._helpers import resolved
from ._json import as_text
from ._overlay import overlay

OPERATIONS = ("create_file", "update_file", "delete_file")


@dataclass
class Patch:
    """An approved call between its first operation and its last."""

    approval: Approval
    remaining: list[dict[str, Any]]
    is_replay: bool = False
    has_failed: bool = False
    outputs: list[str] = field(default_factory=list)


_open_patches: WeakKeyDictionary[Gate, dict[tuple[int, str], Patch]] = WeakKeyDictionary()


def gate_patch(tool: ApplyPatchTool) -> None:
    """In place, because the SDK binds a pending patch to the tool's identity."""
    editor = tool.editor
    if getattr(editor, GATED, False) is True:
        return

    def gated(method: str, operation: ApplyPatchOperation) -> Any:
        gate, apply = current_gate.get(), partial(getattr(editor, method), operation)
        return _through(gate, tool.name, operation, apply) if gate else apply()

    methods: dict[str, Any] = {method: partial(gated, method) for method in OPERATIONS}
    tool.editor = overlay(editor, **methods, **{GATED: True})


async def _through(
    gate: Gate, tool: str, operation: ApplyPatchOperation, apply: partial[Any]
) -> Any:
    if operation.call_id is None:
        await gate.held.halt(f"The SDK did not say which call to {tool} an operation is part of.")
    patches = _open_patches.setdefault(gate, {})
    key = (id(operation.ctx_wrapper), operation.call_id)
    if key not in patches:
        call = _call_of(gate, Call("apply_patch", None, tool, operation.call_id, ""), operation)
        approval = await gate.claim(call, operation.ctx_wrapper)
        if approval is None:
            return await resolved(apply())
        answer = await gate.start(approval, call.arguments)
        replayed = None if answer.action == "run" else as_text(stored_output(answer))
        patches[key] = Patch(approval, _operations(call), is_replay=replayed is not None)
        if replayed is not None:
            return replayed

    patch = patches[key]
    if patch.is_replay:
        return None
    if not patch.remaining or not _is_same(patch.remaining.pop(0), operation):
        await gate.held.halt(f"{tool} was given an operation that was not approved.")
    result = await gate.invoke(patch.approval, lambda: resolved(apply()))
    _note(patch, result)
    if not patch.remaining:
        del patches[key]
        outcome = "error" if patch.has_failed else "output"
        await gate.finish(patch.approval, **{outcome: "\n".join(patch.outputs)})
    return result


def _call_of(gate: Gate, call: Call, first: ApplyPatchOperation) -> Call:
    """The approved call that begins with this operation, or else a call of it alone."""
    for approval in gate.unclaimed("apply_patch"):
        if call.has_id_of(approval.call) and _is_same(_operations(approval.call)[0], first):
            return approval.call
    alone = {"type": first.type, "path": first.path, "diff": first.diff}
    return replace(call, arguments=json.dumps(alone))


def _operations(call: Call) -> list[dict[str, Any]]:
    payload = call.parsed_arguments()
    return payload if isinstance(payload, list) else [payload]


def _is_same(approved: dict[str, Any], operation: ApplyPatchOperation) -> bool:
    diff = None if operation.type == "delete_file" else approved.get("diff")
    expected = (approved.get("type"), approved.get("path"), diff, approved.get("move_to"))
    return expected == (operation.type, operation.path, operation.diff, operation.move_to)


def _note(patch: Patch, result: Any) -> None:
    if isinstance(result, ApplyPatchResult):
        status, output = result.status, result.output
    elif isinstance(result, dict):
        status, output = result.get("status"), result.get("output")
    else:
        status, output = None, result
    patch.has_failed |= status == "failed"
    if output:
        patch.outputs.append(str(output))
