"""--jobs, and runs that are stopped."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

from opgen import InputError, ToolError, reference
from opgen.base import host
from opgen.harness.cases.suite import Suite
from opgen.harness.jobs import default_jobs
from opgen.testing import check

from support.foreign import findings_of, foreign_project
from support.processes import OPGEN, files_in, run
from support.projects import library_of, run_cli, write_project

LAYER = {"op": "max_pool1d", "shape": [1, 1, 2], "kernel_size": 2}


@pytest.fixture
def short_slices(monkeypatch):
    monkeypatch.setattr("opgen.harness.cases.suite._SLICE_CASES", 25)


def outputs_of(project, jobs, *options):
    folder = project.parent / "out"
    saving = ["--junit", folder / "junit.xml", "--failures", folder]
    result = run_cli("test", project, "--cases", 0, "--json", "--jobs", jobs, *saving, *options)
    assert result.exit_code == 1, result.output
    files = files_in(folder)
    folder.rename(project.parent / f"out-{jobs}")
    return result.stdout, files


@pytest.mark.parametrize(
    ("fault", "forks"),
    [("PADS_WITH_ZERO", True), ("OVERREADS", True), ("REMEMBERS", True), ("PADS_WITH_ZERO", False)],
)
def test_any_number_of_jobs_gives_the_same_bytes(tmp_path, monkeypatch, short_slices, fault, forks):
    monkeypatch.setattr(host, "LINUX", forks)
    project = foreign_project(tmp_path, fault)
    alone = outputs_of(project, 1)
    assert any(name.endswith("case.json") for name in alone[1])
    assert outputs_of(project, 3 if forks else 2) == alone


def test_hangs_end_a_function_at_the_same_case(tmp_path, monkeypatch, short_slices):
    def hangs(x, *window):
        while x.shape[1] > 2:
            pass
        return reference.max_pool1d(x, *window)

    monkeypatch.setattr("opgen.harness.run._SHRINK_SECONDS", 0)
    project = write_project(tmp_path, kernels=[{"op": "max_pool1d"}])
    one, three = (check(project, python=hangs, cases=99, timeout=0.1, jobs=n) for n in (1, 3))
    assert one.json() == three.json()
    assert one.json()["functions"][0]["not_run"] > 99


def test_jobs_share_one_function(tmp_path, short_slices):
    def tells(x, *window):
        (tmp_path / f"job-{os.getppid()}").touch()
        return reference.max_pool1d(x, *window)

    project = write_project(tmp_path, kernels=[{"op": "max_pool1d"}])
    assert check(project, python=tells, cases=0, jobs=3).ok
    jobs = [int(path.name[4:]) for path in tmp_path.glob("job-*")]
    assert len(jobs) == 3 and not any(map(is_alive, jobs))


def test_a_killed_job_is_an_error(tmp_path, short_slices):
    project, ours = write_project(tmp_path, kernels=[{"op": "max_pool1d"}]), os.getpid()

    def kills_its_job(*_):
        if (job := os.getppid()) != ours:
            os.kill(job, signal.SIGKILL)
        os._exit(0)

    with pytest.raises(ToolError, match="a job was killed"):
        check(project, python=kills_its_job, cases=0, jobs=2)


def test_slices_have_each_case_once_and_keep_calls_in_a_row_together(tmp_path, short_slices):
    (function,) = library_of(tmp_path, kernels=[{"op": "max_pool1d"}]).functions
    suite = Suite(function, 0, 200, designed=True)
    assert [number for each in suite.slices() for number in each] == list(range(len(suite)))
    longest = max(suite.slices(), key=len)
    assert sum(suite.case(n).rule == "calls in a row" for n in longest) == len(suite._repeated) > 25


def test_a_script_needs_no_main_guard_where_jobs_are_spawned(tmp_path):
    write_project(tmp_path, layers=[LAYER | {"name": name} for name in "ab"])
    script = "import opgen.base.host, opgen.testing\nopgen.base.host.LINUX = False\n"
    (tmp_path / "s.py").write_text(f"{script}print(opgen.testing.check(cases=0, jobs=2).ok)\n")
    assert run(sys.executable, "s.py", cwd=tmp_path) == "True\n"


def test_the_default_number(monkeypatch):
    monkeypatch.delenv("OPGEN_JOBS")
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {5})
    assert default_jobs() == 1
    monkeypatch.setenv("OPGEN_JOBS", "0")
    with pytest.raises(InputError, match="OPGEN_JOBS"):
        default_jobs()


def is_alive(pid):
    status = Path(f"/proc/{pid}/stat")
    return status.exists() and status.read_text().rpartition(")")[2].split()[0] != "Z"


# It is wrong for every layer. Past layer a, all workers but the first wait for good.
WAITS = """
import contextlib, os, pathlib, time
import opgen.harness.cases.suite
opgen.harness.cases.suite._SLICE_CASES = 5

def max_pool1d(x, *window):
    if x.shape[2] == 3:
        with contextlib.suppress(FileExistsError):
            os.symlink(str(os.getpid()), "first")
        if os.readlink("first") != str(os.getpid()):
            pathlib.Path(f"waiting-{os.getpid()}-{os.getppid()}").touch()
            time.sleep(600)
    return x[..., :1]
"""


@pytest.mark.parametrize(
    ("number", "jobs", "send"), [(signal.SIGTERM, 2, os.kill), (signal.SIGINT, 1, os.killpg)]
)
def test_a_stopped_run_keeps_what_it_found(tmp_path, number, jobs, send):
    shapes = {"a": 2, "b": 3, "c": 3}
    layers = [LAYER | {"name": name, "shape": [1, 1, size]} for name, size in shapes.items()]
    project = write_project(tmp_path, layers=layers)
    (tmp_path / "waits.py").write_text(WAITS)
    options = ["--python", "waits.py", "--cases", "20", "--junit", "junit.xml", "--json"]
    with subprocess.Popen(
        [*OPGEN, "test", *options, "--known", "known.txt", "--update-known", "--jobs", str(jobs)],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A shell starts a background job with Ctrl-C ignored, and its children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while len(waiting := list(tmp_path.glob("waiting-*"))) < jobs:
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.05)
            # Already now, as SIGKILL would leave it.
            assert verdicts(tmp_path) == {"a": {"failure"}, "b": {"error"}, "c": {"error"}}
        finally:
            send(process.pid, number)
        output, errors = process.communicate()
    assert process.returncode == 128 + number and "Traceback" not in errors
    assert not any(is_alive(pid) for path in waiting for pid in path.name.split("-")[1:])
    assert verdicts(tmp_path) == {"a": {"failure"}, "b": {"failure", "error"}, "c": {"error"}}
    report, note = json.loads(output), tmp_path / "opgen-failures" / "not-run-host.txt"
    assert not report["ok"] and findings_of(report)[-1]["rule"] == "not yet shrunk"
    assert all((tmp_path / f["saved"] / "case.json").exists() for f in findings_of(report))
    assert note.read_text().endswith(" cases not run\nopgen_c: not run\n")
    assert not (tmp_path / "known.txt").exists()

    assert check(project, python=reference.max_pool1d, cases=0, failures=note.parent).ok
    assert not note.exists()


def test_no_process_outlives_a_killed_run(tmp_path):
    write_project(tmp_path, layers=[LAYER | {"name": "b", "shape": [1, 1, 3]}])
    (tmp_path / "waits.py").write_text(WAITS)
    command = [*OPGEN, "test", "--python", "waits.py", "--jobs", "2"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE) as process:
        while len(waiting := list(tmp_path.glob("waiting-*"))) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.kill()
        process.communicate(timeout=60)  # The jobs hold the pipe too.
    assert not any(is_alive(path.name.split("-")[1]) for path in waiting)


def verdicts(folder):
    return {
        suite.get("name").removeprefix("opgen_"): {e.tag for e in suite.findall("*/*")}
        - {"skipped"}
        for suite in ElementTree.parse(folder / "junit.xml").getroot()
    }
