"""The example as a user runs it: from a wheel, in an environment that holds nothing else."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.process import output_of, running
from support.server import PACKAGE


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *arguments], check=True, cwd=PACKAGE)


@pytest.fixture(scope="module")
def project(tmp_path_factory) -> Path:
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(PACKAGE / "example", project, dirs_exist_ok=True)
    uv("build", "--python", sys.executable, "--no-build-isolation", "--out-dir", project / "dist")
    uv("venv", "--python", sys.executable, project / "venv")
    [wheel] = project.glob("dist/*.whl")
    uv("pip", "install", "--python", project / "venv", "-c", "requirements.txt", wheel)
    return project


def test_the_wheel_is_marked_as_typed(project):
    assert list(project.glob("venv/lib/*/site-packages/kessai/py.typed"))


@pytest.mark.parametrize(
    ("verdict", "printed", "answer"),
    [
        ("approve", "refund ran: 120 for order A-1042\n", "Refunded 120 for order A-1042."),
        ("reject", "", "Ask for a photo first"),
    ],
)
async def test_the_app_parks_and_the_worker_resumes(server, project, verdict, printed, answer):
    where = {"cwd": project, "python": str(project / "venv/bin/python")}
    url = output_of(server, "app.py", **where).strip()
    review = server.review(url.removeprefix(f"{server.url}/reviews/"))
    assert [(of.name, of.output_info["limit"]) for of in review.guardrails] == [
        ("refund_limit", 500)
    ]
    if verdict == "approve":
        server.approve(review)
    else:
        server.reject(review, answer)
    with running(server, "worker.py", **where) as worker:
        run = await server.client("support").wait(review.run_id)
    assert run.output == f'About your refund: "{answer}"'
    assert (worker.communicate()[0], worker.returncode) == (printed, 0)
