"""Tells the model that a reviewer changed a call.

The state's history has the new arguments, but a stored conversation or a `Session` has the old.
The note is not added with `RunState.add_input`, which misses nested agents and would be judged by
the input guardrails as if the user had written it.
"""

import json
from dataclasses import dataclass, replace
from typing import Any

from agents import RunConfig, TResponseInputItem
from agents.run_config import CallModelData, ModelInputData

from ._calls import fields_of, payload_of
from ._helpers import resolved

NOTE_START = "[Kessai] A reviewer edited"


@dataclass(frozen=True)
class Edit:
    agent: str | None
    tool: str
    call_id: str | None
    arguments: str
    is_earlier: bool = False
    """From a pause before the latest. A nested agent may since have used its call id again."""

    @property
    def note(self) -> TResponseInputItem:
        content = (
            f"{NOTE_START} your call to {self.tool} before approving it. "
            f"These arguments were used in place of yours: {self.arguments}"
        )
        return {"role": "user", "content": content}

    def shows_in(self, item: TResponseInputItem) -> bool:
        if fields_of(item).get("call_id") != self.call_id:
            return False
        return _parsed(payload_of(item)) == _parsed(self.arguments)


def _parsed(arguments: str) -> object:
    try:
        value = json.loads(arguments)
    except ValueError:
        return arguments
    # The SDK spells out the unset fields of a shell action.
    return {k: v for k, v in value.items() if v is not None} if isinstance(value, dict) else value


def is_note(item: TResponseInputItem) -> bool:
    content = fields_of(item).get("content")
    return isinstance(content, str) and content.startswith(NOTE_START)


def is_output(item: TResponseInputItem) -> bool:
    return str(fields_of(item).get("type")).endswith("_call_output")


def with_notes(items: list[TResponseInputItem], edits: list[Edit]) -> list[TResponseInputItem]:
    """Each note follows the outputs of its turn, which some providers require to be adjacent."""
    items = list(items)
    for edit in reversed(edits):
        if edit.is_earlier and not any(map(edit.shows_in, items)):
            continue
        answers = [
            position
            for position, item in enumerate(items)
            if is_output(item) and fields_of(item).get("call_id") == edit.call_id
        ]
        if answers and edit.note not in items[answers[-1] :]:
            later = range(answers[-1], len(items))
            items.insert(
                next((at for at in later if not is_output(items[at])), len(items)), edit.note
            )
    return items


def telling_of_edits(config: RunConfig, edits: list[Edit]) -> RunConfig:
    own_filter = config.call_model_input_filter

    async def add_notes(data: CallModelData[Any]) -> ModelInputData:
        of_agent = [edit for edit in edits if edit.agent == data.agent.name]
        model_data = replace(data.model_data, input=with_notes(data.model_data.input, of_agent))
        if own_filter is None:
            return model_data
        return await resolved(own_filter(replace(data, model_data=model_data)))

    return replace(config, call_model_input_filter=add_notes) if edits else config
