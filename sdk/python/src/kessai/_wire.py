"""What the server sends. Fields that a newer server adds are kept as attributes."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict

Verdict = Literal["approve", "reject"]


class Wire(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class GuardrailResult(Wire):
    stage: Literal["input", "output", "tool_input", "tool_output"]
    name: str | None
    tripped: bool
    output_info: Any = None


class Decision(Wire):
    verdict: Verdict
    arguments: str | None = None
    """Present if the reviewer edited the call."""
    message: str | None = None


class Execution(Wire):
    status: Literal["started", "succeeded", "failed", "unknown", "refused", "not_run"]
    output: Any = None
    error: Any = None


class Review(Wire):
    id: str
    run_id: str
    pause: int
    status: Literal["pending", "approved", "rejected", "expired", "cancelled"]
    agent: str | None
    tool: str
    kind: str
    call_id: str | None
    arguments: str
    digest: str
    guardrails: list[GuardrailResult]
    deadline: datetime
    before: Any = None
    decision: Decision | None = None
    execution: Execution | None = None


class Run(Wire):
    id: str
    workflow: str
    version: str | None
    status: Literal[
        "paused", "ready", "running", "stuck", "completed", "blocked", "failed", "cancelled"
    ]
    requested_by: str | None
    metadata: Any
    pauses: int
    reviews: list[Review]
    guardrails: list[GuardrailResult]
    output: Any = None
    reason: str | None = None


class Ended(NamedTuple):
    run: Run
    cursor: str
    """Pass this as `after` to go on with the next run."""


class LeaseDecision(Wire):
    review_id: str
    call_id: str | None
    agent: str | None
    tool: str
    kind: str
    verdict: Verdict
    arguments: str
    message: str | None


class Lease(Wire):
    id: str
    run_id: str
    ttl_seconds: float
    format: str
    state: str
    metadata: Any
    decisions: list[LeaseDecision]


class StartAnswer(Wire):
    action: Literal["run", "replay", "refuse"]
    output: Any = None
    error: Any = None
    message: str = ""

    @property
    def failed(self) -> bool:
        return "error" in self.model_fields_set
