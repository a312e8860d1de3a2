"""Each cause of an unusable GPU, with mocks of PyTorch and Triton."""

import sys
import warnings
from unittest import mock

import pytest

import wordlore
from wordlore.training.backends.gpu.device import require_gpu


@pytest.fixture
def machine(monkeypatch):
    """Mock PyTorch and Triton, initially with a usable GPU."""
    modules = mock.Mock()
    modules.torch.__version__, modules.torch.version.cuda = "2.9.0", "12.8"
    modules.torch.cuda.get_device_capability.return_value = (8, 0)
    modules.torch.cuda.get_device_name.return_value = "Tesla T4"
    modules.triton.knobs.runtime.interpret = False
    monkeypatch.setitem(sys.modules, "torch", modules.torch)
    monkeypatch.setitem(sys.modules, "triton", modules.triton)
    monkeypatch.setattr("wordlore.training.backends.gpu.device.sys", mock.Mock(platform="linux"))
    require_gpu()
    return modules


def get_error_message():
    with pytest.raises(wordlore.WordloreError) as caught:
        require_gpu()
    return str(caught.value)


@pytest.mark.parametrize("platform", ["win32", "darwin"])
def test_reports_unsupported_platform(machine, monkeypatch, platform):
    monkeypatch.setattr("wordlore.training.backends.gpu.device.sys.platform", platform)
    monkeypatch.setitem(sys.modules, "triton", None)
    assert "runs only on Linux" in get_error_message()


@pytest.mark.parametrize("name", ["torch", "triton"])
def test_a_missing_library_gives_the_install_command(machine, monkeypatch, name):
    monkeypatch.setitem(sys.modules, name, None)
    assert name in get_error_message()
    assert 'pip install ".[gpu]"' in get_error_message()


def test_pytorch_without_cuda_requires_the_interpreter(machine):
    machine.torch.version.cuda = None
    assert "PyTorch 2.9.0 was built without CUDA" in get_error_message()
    machine.triton.knobs.runtime.interpret = True
    require_gpu()


def test_reports_pytorchs_reason_for_missing_device(machine):
    machine.torch.cuda.is_available.return_value = False
    assert "no NVIDIA driver or no device. Check nvidia-smi" in get_error_message()
    machine.torch.cuda.is_available = lambda: warnings.warn("The driver is too old.", stacklevel=1)
    assert "(The driver is too old)" in get_error_message()


def test_reports_low_compute_capability(machine):
    machine.torch.cuda.get_device_capability.return_value = (7, 5)
    assert "Tesla T4 has compute capability 7.5, and Triton needs 8.0" in get_error_message()


def test_reports_cuda_error(machine):
    machine.torch.ones.side_effect = RuntimeError("CUDA error: device is busy\nFor debugging, set this and that.")
    assert "can't use the card (CUDA error: device is busy)" in get_error_message()


def test_reports_missing_c_compiler(machine):
    machine.triton.runtime.driver.active.get_current_target.side_effect = RuntimeError("Failed to find C compiler.")
    assert "Install a C compiler" in get_error_message()


def test_error_precedes_reading_the_corpus(machine):
    machine.torch.cuda.is_available.return_value = False
    texts = iter(["one two"] * 9)
    with pytest.raises(wordlore.WordloreError) as caught:
        wordlore.train(texts, device="cuda")
    assert caught.value.parameter == "device"
    assert len(list(texts)) == 9


def test_command_names_the_flag_and_writes_nothing(machine, cli, tmp_path):
    machine.torch.cuda.is_available.return_value = False
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("one two\n" * 9, encoding="utf-8")
    outcome = cli("train", corpus, "-o", tmp_path / "out.lore", "--device", "cuda")
    assert outcome.code != 0
    assert "--device cuda can't be used" in outcome.err
    assert list(tmp_path.iterdir()) == [corpus]
