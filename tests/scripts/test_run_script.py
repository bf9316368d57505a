"""run.sh, in a copy of the scripts beside a tiny project whose driver only records its options."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from made_up import record, write

ROOT = Path(__file__).parents[2]

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(mock NONE)
file(WRITE ${CMAKE_BINARY_DIR}/options "${MINE}|${BESIDE}|${GPUMALLOC_CUDA}")
add_custom_target(gpumalloc-bench cp ${CMAKE_SOURCE_DIR}/driver gpumalloc-bench VERBATIM)
"""
PRESETS = {
    "version": 6,
    "configurePresets": json.loads((ROOT / "CMakePresets.json").read_text())["configurePresets"],
}
DRIVER = """#!/bin/bash
echo "$*"
while (($#)); do
  [[ $1 == --json && $2 != - && $RESULTS ]] && cp "$RESULTS" "$2"
  shift
done
exit "$STATUS"
"""

pytestmark = pytest.mark.skipif(not (ROOT / ".venv/bin/pip").exists(), reason="there is no .venv")


def executable(path, content):
    path.parent.mkdir(exist_ok=True)
    path.write_text(content)
    path.chmod(0o755)


@pytest.fixture
def project(tmp_path):
    root = tmp_path / "a project"
    shutil.copytree(ROOT / "scripts", root / "scripts")
    shutil.copy(ROOT / "requirements.txt", root)
    (root / ".venv").symlink_to(ROOT / ".venv")
    (root / "CMakeLists.txt").write_text(PROJECT)
    (root / "CMakePresets.json").write_text(json.dumps(PRESETS))
    executable(root / "driver", DRIVER)
    executable(root / "bin/dpkg-query", '#!/bin/sh\n[ "$4" = "$MISSING" ] || echo installed\n')
    executable(root / "bin/apt-get", '#!/bin/sh\necho "apt-get $*"\nexit 100\n')
    executable(root / "bin/sudo", '#!/bin/sh\nshift\nexec "$@"\n')
    return root


@pytest.fixture
def run(project, tmp_path):
    results = write(project, [record()])

    def run_script(*arguments, status=0, results=results, missing="", checkout=project):
        environment = os.environ | {
            "PATH": f"{checkout / 'bin'}:{os.environ['PATH']}",
            "PIP_NO_INDEX": "1",
            "STATUS": str(status),
            "RESULTS": str(results),
            "MISSING": missing,
        }
        command = [checkout / "scripts/run.sh", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
        )

    return run_script


def test_it_plots_a_run_with_failed_cases_and_keeps_the_old_figures(run, project):
    figures = project / "out/figures"
    figures.mkdir(parents=True)
    for suffix in ("png", "svg", "pdf"):
        (figures / f"size.{suffix}").touch()
    done = run("run", "-s", "64", status=1)
    assert (done.returncode, done.stdout) == (1, f"--json {project}/out/results.json -s 64\n")
    assert {path.stem for path in figures.iterdir()} == {"cold-warm", "comparison", "index"}
    assert len(list(project.glob("out/figures.~1~/size.*"))) == 3
    assert "figures.~1~" in done.stderr
    assert "apt-get" not in done.stderr


@pytest.mark.parametrize("how", ["copied", "moved", "linked"])
def test_a_built_checkout_in_a_new_place_builds_its_own_code(run, project, tmp_path, how):
    if how == "linked":
        (tmp_path / "scratch").mkdir()
        (project / "build").symlink_to(tmp_path / "scratch")
    options = [f"-DMINE={project};{project}/a.hpp;{project}", f"-DBESIDE:PATH={project}-too/b"]
    subprocess.run(["cmake", "--preset", "default", *options], cwd=project, check=True)
    assert run("--build-only").returncode == 0
    (project / "build/notes").write_text("mine")
    before = (project / "build/CMakeCache.txt").read_text()

    new = tmp_path / "a & b"
    if how == "moved":
        project.rename(new)
    else:
        shutil.copytree(project, new, symlinks=True)
    executable(new / "driver", "#!/bin/sh\necho edited\n")
    done = run("list", checkout=new)
    assert (done.returncode, done.stdout) == (0, "edited\n")
    assert "Error" not in done.stderr
    assert (new / "build/options").read_text() == f"{new};{new}/a.hpp;{new}|{project}-too/b|"
    assert "anew" not in run("list", checkout=new).stderr
    assert ((project if how == "linked" else new) / "build/notes").read_text() == "mine"
    if how != "moved":
        assert (project / "build/CMakeCache.txt").read_text() == before
        assert (project / "build/gpumalloc-bench").read_text() == DRIVER


def test_a_build_that_found_no_nvcc_looks_again_once_there_is_one(run, project):
    options = ["-DCMAKE_CUDA_COMPILER=NOTFOUND", "-DGPUMALLOC_CUDA=OFF"]
    subprocess.run(["cmake", "--preset", "default", *options], cwd=project, check=True)
    executable(project / "bin/nvcc", "")
    assert run("--build-only").returncode == 0
    assert (project / "build/options").read_text() == "||"


@pytest.mark.skipif(
    any(Path("/dev").glob("nv[hi]*")) or Path("/dev/dxg").exists(), reason="there is a GPU"
)
@pytest.mark.parametrize("reason", ["a GPU", "--build-only", "a preset"])
def test_gpu_code_waits_until_there_is_a_reason_to_build_it(run, project, monkeypatch, reason):
    def is_deferred():
        return "GPUMALLOC_DEFER_CUDA:UNINITIALIZED=ON" in cache.read_text()

    cache = project / "build/CMakeCache.txt"
    monkeypatch.delenv("CUDAARCHS", raising=False)
    executable(project / "bin/nvcc", "")
    executable(project / "bin/nvidia-smi", "#!/bin/sh\nexit 6\n")
    for _ in range(2):
        assert "the GPU executor is left out" in run("list").stderr
        assert is_deferred()

    if reason == "a GPU":
        executable(project / "bin/nvidia-smi", "#!/bin/sh\n")
    elif reason == "a preset":
        subprocess.run(["cmake", "--preset", "default"], cwd=project, check=True)
    assert run("--build-only" if reason == "--build-only" else "list").returncode == 0
    assert not is_deferred()

    executable(project / "bin/nvidia-smi", "#!/bin/sh\nexit 6\n")
    assert "left out" not in run("list").stderr
    assert not is_deferred()


def test_a_relative_path_is_the_user_s(run, project, tmp_path):
    done = run("run", "--json", "list")
    assert (done.returncode, done.stdout) == (0, "run --json list\n")
    assert (tmp_path / "list").exists()
    assert (project / "out/figures/comparison.svg").exists()
    assert not (project / "out/results.json").exists()


def test_a_sweep_is_plotted(run, project, tmp_path):
    (tmp_path / "plan").write_text('// sweep plan --json out.json\n{"grids": [{}]}')
    done = run("Sweep", "plan", "--resume")
    assert done.stdout == f"sweep --json {project}/out/results.json plan --resume\n"
    assert done.returncode == 0
    assert (project / "out/figures/comparison.svg").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_sweep_file_keeps_the_output_that_it_names(run, project, tmp_path, encoding):
    (tmp_path / "plan").write_text('{"defaults": {"JSON": "mine"}, "grids": [{}]}', encoding)
    done = run("sweep", "plan")
    assert (done.returncode, done.stdout) == (0, "sweep plan\n")
    assert "give --json" in done.stderr
    assert run("sweep", "plan", "--json", "other").stdout == "sweep plan --json other\n"
    assert (project / "out/figures/comparison.svg").exists()


@pytest.mark.parametrize("status", [2, 139])
def test_old_results_are_not_plotted_as_new(run, project, status):
    (project / "out").mkdir()
    write(project / "out", [record()])
    assert run(status=status, results="").returncode == status
    assert not (project / "out/figures").exists()


def test_a_failure_to_plot_is_not_a_success(run, project):
    assert run(results=project / "CMakePresets.json").returncode == 3


@pytest.mark.parametrize(
    "options",
    [
        "List",
        "verify -a all",
        "--dry-run",
        "--version",
        "--help",
        "--json -",
        "exec -- ./p --build-only",
    ],
)
def test_what_writes_no_results_passes_through(run, project, options):
    done = run(*options.split(), status=1)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (1, options)
    assert not (project / "out").exists()


def test_build_only_builds_even_if_a_package_cannot_be_installed(run, project):
    done = run("--build-only", missing="libfmt-dev")
    assert (done.returncode, done.stdout) == (0, "")
    assert "install -y --no-install-recommends libfmt-dev\n" in done.stderr
    assert (project / "build/gpumalloc-bench").exists()
