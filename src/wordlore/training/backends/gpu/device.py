"""Checks for a usable GPU, and queries its capacity. This module imports without PyTorch and Triton."""

import sys
import warnings
from collections.abc import Sequence
from subprocess import CalledProcessError
from typing import Any

from wordlore.errors import WordloreError, import_optional
from wordlore.formatting import format_size
from wordlore.naming import Param
from wordlore.training.backends.gpu.launches import Shape, compute_saturating_shape
from wordlore.training.grid import CHUNK
from wordlore.training.models import Fit
from wordlore.training.parameters import pad_dim

# The lowest compute capability that Triton supports.
_MIN_CAPABILITY = (8, 0)
# Every such card can hold this many programs of one warp on each multiprocessor.
_WARPS_PER_MULTIPROCESSOR = 16
# That many warps share 65,536 registers. By default the assembler chooses a lower limit, and spills.
MAX_REGISTERS = 65_536 // (32 * _WARPS_PER_MULTIPROCESSOR)
# The remainder is reserved for the kernel's code, the allocator's rounding and a desktop.
_USABLE_FRACTION = 0.9


def is_interpreter_enabled() -> bool:
    """Return whether TRITON_INTERPRET is set, so that the kernel runs on CPU tensors."""
    return bool(import_optional("triton", "gpu").knobs.runtime.interpret)


def require_gpu() -> None:
    """Raise `WordloreError` with the cause if this machine can't train on a GPU."""
    if not sys.platform.startswith("linux"):
        raise _create_device_error(
            "Triton, which compiles the kernel, runs only on Linux", "Use Linux (on Windows, WSL 2)"
        )
    torch, triton = import_optional("torch", "gpu"), import_optional("triton", "gpu")
    if is_interpreter_enabled():
        return
    if torch.version.cuda is None:
        raise _create_device_error(
            f"PyTorch {torch.__version__} was built without CUDA", "Install a CUDA build of it (see pytorch.org)"
        )
    # PyTorch gives its reason, such as a driver that is too old, only as a warning.
    with warnings.catch_warnings(record=True) as reasons:
        warnings.simplefilter("always")
        if not torch.cuda.is_available():
            detail = f" ({_get_first_line(reasons[0].message)})" if reasons else ""
            raise _create_device_error(
                f"PyTorch finds no NVIDIA driver or no device{detail}", "Check nvidia-smi and CUDA_VISIBLE_DEVICES"
            )
    try:
        if (capability := tuple(torch.cuda.get_device_capability())) < _MIN_CAPABILITY:
            actual, required = (".".join(map(str, version)) for version in (capability, _MIN_CAPABILITY))
            raise _create_device_error(
                f"{torch.cuda.get_device_name()} has compute capability {actual}, and Triton needs {required} or more",
                "Choose a newer card with CUDA_VISIBLE_DEVICES",
            )
        torch.ones(1, device="cuda").item()
    except RuntimeError as error:
        raise _create_device_error(
            f"PyTorch can't use the card ({_get_first_line(error)})",
            "Check with nvidia-smi that it is free, and that this build of PyTorch supports it",
        ) from error
    try:
        triton.runtime.driver.active.get_current_target()
    except (RuntimeError, AssertionError, OSError, CalledProcessError) as error:
        raise _create_device_error(
            f"Triton can't build its launcher ({_get_first_line(error)})",
            "Install a C compiler and Python's headers (on Debian, gcc and python3-dev)",
        ) from error


def _get_first_line(reason: object) -> str:
    return str(reason).strip().partition("\n")[0].rstrip(".")


def _create_device_error(cause: str, hint: str) -> WordloreError:
    return WordloreError(
        f"{Param('device', 'cuda')} can't be used: {cause}. {hint}, or omit {Param('device')} to train on the CPU.",
        parameter="device",
    )


def _import_cuda() -> Any:
    return import_optional("torch", "gpu").cuda


def get_max_launch_shape(dim: int) -> Shape:
    """Return the launch shape that saturates the device with rows of dimension `dim`."""
    if is_interpreter_enabled():
        # Programs run one after another there, and an operation takes as long for a chunk as for a cell.
        return Shape(programs=1, pairs=CHUNK // 2)
    return compute_saturating_shape(
        dim, _WARPS_PER_MULTIPROCESSOR * _import_cuda().get_device_properties().multi_processor_count
    )


def get_free_memory() -> int:
    """Return the bytes of device memory that a fit may use."""
    if is_interpreter_enabled():
        return sys.maxsize
    _import_cuda().empty_cache()
    return int(_USABLE_FRACTION * _import_cuda().mem_get_info()[0])


def check_parameters_fit(word_count: int, fits: Sequence[Fit]) -> None:
    """Raise `WordloreError` if the parameters of any one of `fits` exceed the device's free memory."""
    max_bytes = max(8 * word_count * (pad_dim(fit.dim) + 2) for fit in fits)
    require_memory(get_free_memory(), max_bytes, f"The parameters for {word_count:,} words")


def require_memory(free_bytes: int, size: int, subject: str) -> None:
    if size > free_bytes:
        raise WordloreError(
            f"{subject} need about {format_size(size)} on the GPU, which has {format_size(free_bytes)} free. "
            f"Lower {Param('dim')} or {Param('max_vocab')}, raise {Param('min_count')}, "
            f"or omit {Param('device')} to train on the CPU.",
            parameter="device",
        )
