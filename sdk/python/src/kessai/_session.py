"""Keeps a retried resume from writing to a `Session` what an earlier attempt wrote."""

from functools import wraps
from itertools import takewhile
from typing import Any

from agents import Session, TResponseInputItem

from ._calls import fields_of
from ._edits import Edit, is_note, is_output, with_notes
from ._overlay import overlay


def writing_once(session: Session, edits: list[Edit]) -> Session:
    earlier: Earlier | None = None

    # The SDK reads this method's signature to decide what to pass.
    @wraps(session.add_items)
    async def add_items(items: list[TResponseInputItem], **options: Any) -> None:
        nonlocal earlier
        earlier = earlier or Earlier(await session.get_items(**options))
        if new := [item for item in items if not earlier.wrote(item)]:
            await session.add_items(with_notes(new, edits), **options)

    return overlay(session, add_items=add_items)


class Earlier:
    """What was in the session before this attempt wrote anything."""

    def __init__(self, items: list[TResponseInputItem]) -> None:
        # Call ids may repeat in a long session, so only the latest use of each counts.
        latest = {fields_of(item).get("call_id"): is_output(item) for item in items}
        self._answered = {call_id for call_id, answered in latest.items() if answered}
        since_user = takewhile(lambda item: not _is_from_user(item), reversed(items))
        self._this_turn = [_content(item) for item in since_user]

    def wrote(self, item: TResponseInputItem) -> bool:
        call_id = fields_of(item).get("call_id")
        if is_output(item):
            return call_id in self._answered
        if _content(item) in self._this_turn:
            self._this_turn.remove(_content(item))
            return True
        self._answered.discard(call_id)
        return False


def _is_from_user(item: TResponseInputItem) -> bool:
    return fields_of(item).get("role") == "user" and not is_note(item)


def _content(item: TResponseInputItem) -> dict[str, Any]:
    """A model that is asked again gives the same message a new id."""
    fields = fields_of(item)
    return {**fields, "id": None} if fields.get("type") == "message" else fields
