import os
import platform
import subprocess
from pathlib import Path

import pytest

from hyperbit.core import cpu, kernels
from tests.native.driver import HERE, Driver, build

SANITIZED = ["-O0", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
SIMDE = Path("/usr/include/simde")


def on_this_cpu(tool, target):
    return [build(tool("g++"), target, [*SANITIZED, "-march=native"])]


def under_qemu(tool, target):
    flags = ["-O3", "-static", "-Wall", "-Wextra", "-Werror"]
    return [tool("qemu-aarch64"), build(tool("aarch64-linux-gnu-g++"), target, flags)]


def through_simde(tool, target):
    if not SIMDE.is_dir():
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("libsimde-dev is missing")
    # Reordering lets the compiler drop the thousands of functions that are not called.
    flags = [*SANITIZED, f"-I{HERE / 'emulated'}", "-Wno-psabi", "-ftoplevel-reorder"]
    return [build(tool("g++"), target, flags)]


MACHINES = {target: (None, target) for target in cpu.targets()}
MACHINES |= {f"{target} sanitized": (on_this_cpu, target) for target in cpu.targets()}
if "neon" not in MACHINES:
    MACHINES["neon emulated"] = under_qemu, "neon"
if "avx512" not in MACHINES and platform.machine() == "x86_64":
    MACHINES["avx512 emulated"] = through_simde, "avx512"


@pytest.fixture(scope="module", params=MACHINES)
def machine(request, tool):
    """Put each target behind `kernels` in turn: in the module, and in the driver's builds."""
    command_for, target = MACHINES[request.param]
    if command_for is None:
        before = cpu.target()
        cpu.use_target(target)
        yield
        cpu.use_target(before)
        return
    # The leak checker needs ptrace, which containers forbid, and the kernels allocate nothing.
    environment = os.environ | {"ASAN_OPTIONS": "detect_leaks=0"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen(command_for(tool, target), env=environment, **pipes) as process,
        pytest.MonkeyPatch.context() as patch,
    ):
        driver = Driver(process)
        patch.setattr(kernels, "_native", driver)
        yield
    assert process.returncode == 0
