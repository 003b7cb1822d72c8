"""Kessai's adapter for the OpenAI Agents SDK."""

from ._api import KessaiError
from ._client import Kessai
from ._gate import review_id
from ._helpers import escalate, with_before
from ._park import Outcome, Streamed
from ._resume import Job, Setup
from ._wire import Decision, Ended, Execution, GuardrailResult, Review, Run

__all__ = [
    "Decision",
    "Ended",
    "Execution",
    "GuardrailResult",
    "Job",
    "Kessai",
    "KessaiError",
    "Outcome",
    "Review",
    "Run",
    "Setup",
    "Streamed",
    "escalate",
    "review_id",
    "with_before",
]
