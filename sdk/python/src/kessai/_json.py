"""Turns the app's values into what the server accepts."""

import json
from typing import Any

from pydantic_core import to_jsonable_python

REASON_CHARACTERS = 1000


def jsonable(value: Any) -> Any:
    """Strict JSON for any value. What JSON cannot hold becomes text, and NaN becomes null."""
    try:
        text = json.dumps(value, default=_plain)
    except (TypeError, ValueError, RecursionError):
        return str(value)
    return json.loads(text, parse_constant=lambda _: None)


def _plain(value: Any) -> Any:
    return to_jsonable_python(value, fallback=str)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def reason_text(text: str) -> str:
    """A `reason` must be well-formed Unicode, and an error's message need not be."""
    return text[:REASON_CHARACTERS].encode(errors="replace").decode()
