"""Replaces a few methods of an app's object without changing the object."""

from typing import Any, TypeVar, cast

T = TypeVar("T")


class Overlay:
    def __init__(self, target: object, methods: dict[str, Any]) -> None:
        vars(self).update(methods, _overlaid=target)

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_overlaid"), name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._overlaid, name, value)

    # The SDK checks the class of hooks and sessions.
    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return cast(type, self._overlaid.__class__)


def overlay(target: T, **methods: Any) -> T:
    return cast(T, Overlay(target, methods))
