"""Compiles the kernel for real GPU architectures with the engine's arguments, which needs no GPU.

A process that has interpreted a kernel can't compile one, so this file also runs as a script in a subprocess.
"""

import json
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

pytestmark = pytest.mark.skipif(not all(map(find_spec, ("torch", "triton"))), reason="needs the gpu extra")
HOPPER, OLDEST = 90, 80
# The two fits of the default model, of dimension 204 and 48, and others.
FITS = {
    "default": ({}, 0),
    "sides": ({}, 1),
    "demo": ({"model": "symmetric", "dim": 50}, 0),
    "plain": ({"model": "symmetric"}, 0),
    "wide": ({"dim": 1000}, 0),
}


def compile_launches(capability, name):
    """Return the distinct kernels that the launches of a fit compile."""
    import triton
    from triton.backends.compiler import GPUTarget

    from wordlore.config import ModelOptions
    from wordlore.training.backends.gpu import device, engine, kernel, launches
    from wordlore.training.grid import CHUNK, CHUNK_SIZE, Stripe
    from wordlore.training.models import plan_fits, resolve_learning_rate
    from wordlore.training.parameters import initialize_parameters
    from wordlore.training.schedule import Schedule

    driver, kernels = mock.Mock(), set()
    driver.get_current_device.return_value = capability
    driver.get_current_target.return_value = GPUTarget("cuda", capability, 32)
    triton.runtime.driver.set_active(driver)

    class CompileOnlyLauncher:
        def __getitem__(self, grid):
            return lambda *arguments, **keywords: kernels.add(
                kernel.train_stratum.warmup(*arguments, grid=grid, **keywords)
            )

    options, index = FITS[name]
    fit = plan_fits(resolve_learning_rate(ModelOptions(epochs=20, **options)), 10**7)[index]
    stripes = [Stripe(np.ones(2 * CHUNK_SIZE, np.uint16), CHUNK_SIZE * np.arange(3), 2 * CHUNK)] * 2
    with (
        mock.patch.object(engine, "train_stratum", CompileOnlyLauncher()),
        mock.patch.object(device, "is_interpreter_enabled", lambda: True),
    ):
        gpu_engine = engine.GpuEngine(Schedule(fit, 2, np.ones(12)), stripes)
        gpu_engine.launches.shape = launches.compute_saturating_shape(fit.dim, 2112)
        gpu_engine.load(initialize_parameters(fit, 12, 2))
        for epoch in range(fit.epochs):
            gpu_engine.run_epoch(epoch, lambda fraction: None)
    return list(kernels)


def describe_kernel(capability, name, directory):
    from triton import knobs

    kernels, path = compile_launches(capability, name), directory / "kernel.cubin"
    path.write_bytes(kernels[0].asm["cubin"])
    code = subprocess.check_output([knobs.nvidia.cuobjdump.path, "-res-usage", "-sass", path], text=True)
    return {"kernels": len(kernels), "ptx": kernels[0].asm["ptx"], "code": code}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    directory = tmp_path_factory.mktemp("compiled")
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(directory)}
    return json.loads(subprocess.check_output([sys.executable, __file__, directory], env=environment))


@pytest.mark.parametrize("name", FITS)
def test_rows_move_16_bytes_at_a_time_and_are_read_past_the_l1_cache(compiled, name):
    ptx = compiled[f"{HOPPER} {name}"]["ptx"]
    assert ".target sm_90" in ptx
    assert "ld.global.cg.v4.b32" in ptx
    assert "ld.global.v4.b32" not in ptx
    assert re.search(r"(atom|red)\.global\.gpu\.relaxed\.add\.v4\.f32", ptx)
    assert "st.global" not in ptx


def test_no_add_is_waited_for_and_no_register_spills(compiled):
    for result in compiled.values():
        assert re.search(r"\bREDG?\.E\.ADD\.F32", result["code"])
        assert not re.search(r"\b(ATOMG?|MEMBAR|LDL|STL)\b", result["code"])
        # 16 warps must fit in a multiprocessor's 65,536 registers.
        assert int(re.search(r"REG:(\d+) STACK:0 ", result["code"])[1]) <= 128


def test_a_fit_compiles_once(compiled):
    assert {result["kernels"] for result in compiled.values()} == {1}


if __name__ == "__main__":
    targets = [(OLDEST, "default"), *((HOPPER, name) for name in FITS)]
    print(
        json.dumps(
            {
                f"{capability} {name}": describe_kernel(capability, name, Path(sys.argv[1]))
                for capability, name in targets
            }
        )
    )
