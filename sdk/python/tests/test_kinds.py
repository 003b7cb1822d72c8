"""Tools that raise, and the kinds that only this SDK has. end2end/scenarios has the rest.

The runs are parked here and resumed in another process.
"""

import asyncio
from dataclasses import dataclass

import pytest
from support.kinds import HOSTED_KINDS, LOCAL_KINDS, Kinds, arguments_for
from support.process import running
from support.server import PACKAGE, Server, executions

from kessai import Run

KINDS = LOCAL_KINDS + HOSTED_KINDS
OWN_KINDS = ["handwritten", "namespaced", "mcp_policy"]


@dataclass
class Results:
    runs: dict[str, Run]
    ledger: list[str]

    def done(self, note: str) -> list[str]:
        return [line for line in self.ledger if line.startswith(note)]


async def play(server: Server, kinds: Kinds, ledger: str, cases: list[str]) -> dict[str, Run]:
    kessai, parked = server.client("kinds"), {}
    for note in cases:
        kind, case = note.split("/")
        metadata = {"kind": kind, "note": note}
        _, parked[note] = await kessai.run(kinds.agent(kind, note), "Go", metadata=metadata)
        [review] = parked[note].reviews
        if case == "reject":
            server.reject(review, "Not without a receipt")
        else:
            server.approve(review, arguments_for(kind, f"{note}ed") if case == "edit" else None)
    with running(server, "-m", "support.kinds", "kinds", ledger, cwd=PACKAGE / "tests"):
        return {note: await kessai.wait(run.id) for note, run in parked.items()}


@pytest.fixture(scope="module")
def results(server, tmp_path_factory) -> Results:
    ledger = tmp_path_factory.mktemp("kinds") / "ledger"
    cases = [f"{kind}/{case}" for kind in OWN_KINDS for case in ("approve", "edit", "reject")]
    cases += [f"{kind}/throw" for kind in KINDS]

    async def play_all() -> Results:
        kinds = Kinds(ledger)
        async with kinds.mcp:
            runs = await play(server, kinds, str(ledger), cases)
        return Results(runs, kinds.done())

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(PACKAGE / "src"))
        return asyncio.run(play_all())


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_an_approved_call_runs_once_and_is_journalled(results, kind):
    note = f"{kind}/approve"
    run = results.runs[note]
    assert (run.status, executions(run)) == ("completed", ["succeeded"]), run.reason
    assert results.done(note) == [note]
    assert f"did {note}" in str(run.reviews[0].execution.output)
    assert f"did {note}" in run.output


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_an_edited_call_runs_as_edited_and_the_model_is_told(results, kind):
    note = f"{kind}/edit"
    run = results.runs[note]
    assert (run.status, executions(run)) == ("completed", ["succeeded"]), run.reason
    assert results.done(note) == [f"{note}ed"]
    assert run.output.count("A reviewer edited") == 1


@pytest.mark.parametrize("kind", OWN_KINDS)
def test_a_rejected_call_does_not_run_and_the_model_reads_why(results, kind):
    run = results.runs[f"{kind}/reject"]
    assert run.status == "completed", run.reason
    assert results.done(f"{kind}/reject") == []
    assert "Not without a receipt" in run.output


@pytest.mark.parametrize("kind", KINDS)
def test_a_tool_that_raised_is_recorded_as_failed(results, kind):
    run = results.runs[f"{kind}/throw"]
    assert executions(run) == ["failed"]
    assert "mcp" in kind or "the bank is closed" in run.reviews[0].execution.error
    # The SDK ends the run when a handwritten tool raises.
    assert run.status == ("failed" if kind == "handwritten" else "completed")
