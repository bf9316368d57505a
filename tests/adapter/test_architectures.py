"""The GPUs that a build is for, with stand-ins for nvcc and nvidia-smi."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
CUDA_12 = "50 60 70 75 80 86 89 90"
CUDA_13 = "75 80 86 89 90 100 110 103 120"
SCRIPT = f"""
cmake_minimum_required(VERSION 3.25)
include([[{ROOT}/cmake/Architectures.cmake]])
gpumalloc_choose_architectures(chosen nvcc)
message(STATUS "${{chosen}}")
"""


@pytest.mark.parametrize(
    ("supported", "gpus", "chosen", "warning"),
    [
        (CUDA_13, "9.0 8.0 9.0", "90;80", ""),
        (CUDA_13, "12.0", "120", ""),
        (CUDA_13, "7.0 9.0", "90", "7.0 is too old"),
        (CUDA_12, "7.0 6.0", "70", "6.0 is too old"),
        (CUDA_13, "6.1", "75-virtual;90-real", "6.1 is too old"),
        (CUDA_12, "10.0", "90-virtual", "10.0 is too new"),
        (CUDA_13, "'NVML library version: 580.6'", "75-virtual;90-real", ""),
    ],
)
def test_each_gpu_that_nvcc_can_serve_gets_code(tmp_path, supported, gpus, chosen, warning):
    for name, lines in {
        "nvcc": rf"'compute_%s\n' {supported}",
        "nvidia-smi": rf"'%s\n' {gpus}",
    }.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nprintf {lines}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "choose.cmake").write_text(SCRIPT)
    done = subprocess.run(
        ["cmake", "-P", tmp_path / "choose.cmake"],
        env=os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert done.stdout == f"-- {chosen}\n"
    assert warning in done.stderr if warning else done.stderr == ""
