import pytest

from ruleproof.compiler.backend.kernel import TARGETS
from ruleproof.compiler.loader import load
from ruleproof.support import toolchains

_NEEDS = {
    "cuda": [toolchains.NVRTC],
    "opencl": [toolchains.PYOPENCL, toolchains.OPENCL_DEVICE],
    "xtensa": [toolchains.XTENSA_GCC, toolchains.QEMU_XTENSA],
}


@pytest.fixture
def rules(shared_cache):
    return load()


@pytest.fixture
def added(shared_cache, tmp_path):
    """Loads the text of a rules file."""

    def load_text(text, **options):
        path = tmp_path / "added.rules"
        path.write_text(text)
        return load([path], **options)

    return load_text


@pytest.fixture(params=TARGETS)
def target(request, toolchain):
    """Each target, where its kernels can run."""
    for needed in _NEEDS.get(request.param, ()):
        toolchain(needed.find(), needed.package)
    return request.param
