"""Runs the sample in docs/other-frameworks.md as it is printed, each step in a fresh process."""

import subprocess
import sys

import pytest
from support.docs import python_samples
from support.process import output_of
from support.server import REPOSITORY, executions

[SAMPLE] = python_samples(REPOSITORY / "docs/other-frameworks.md")

DYING_AFTER_FINISH = """
import os, runpy, sys, httpx

def post_then_die(url, post=httpx.post, **options):
    reply = post(url, **options)
    if url.endswith("/finish"):
        print("died", flush=True)
        os._exit(0)
    return reply

httpx.post = post_then_die
runpy.run_path("refund_graph.py", run_name="__main__")
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "refund_graph.py").write_text(SAMPLE)
    return tmp_path


def park(server, folder):
    url = output_of(server, "refund_graph.py", "park", cwd=folder).strip()
    return server.review(url.rsplit("/", 1)[-1])


def resume(server, folder):
    return output_of(server, "refund_graph.py", "resume", cwd=folder)


def test_an_edited_call_runs_as_edited(server, folder):
    review = park(server, folder)
    assert (review.tool, review.arguments) == ("refund", '{"order_id": "A-1042", "amount": 120}')
    server.approve(review, {"order_id": "A-1042", "amount": 60})
    assert resume(server, folder) == "refund ran: 60 for order A-1042\n"
    run = server.run(review.run_id)
    assert (run.output, executions(run)) == ("Refunded 60.", ["succeeded"])


def test_a_rejected_call_does_not_run(server, folder):
    review = park(server, folder)
    server.reject(review, "No receipt")
    assert resume(server, folder) == ""
    assert server.run(review.run_id).output == "Rejected: No receipt"


def test_a_worker_that_dies_after_finish_does_not_pay_twice(short_lease_server, folder):
    server = short_lease_server
    review = park(server, folder)
    server.approve(review)
    printed = output_of(server, "-c", DYING_AFTER_FINISH, "resume", cwd=folder)
    assert printed == "refund ran: 120 for order A-1042\ndied\n"
    assert resume(server, folder) == ""
    assert server.run(review.run_id).output == "Refunded 120."


def test_the_sample_passes_the_linter():
    command = [sys.executable, "-m", "ruff", "check", "--stdin-filename", "refund_graph.py"]
    assert subprocess.run(command, input=SAMPLE, text=True).returncode == 0
