import os
from contextlib import nullcontext

import pytest

from support.quick_builds import little_optimisation, share_parsed_intrinsics

# These test what stands around the kernels. The others test the kernels, as users build them.
_AROUND_KERNELS = tuple(
    f"tests/{folder}/"
    for folder in ("commands", "conformance", "python", "full/executorch", "full/pytorch")
)


def pytest_addoption(parser):
    parser.addoption(
        "--exhaustive", action="store_true", help="Compile all of what tests otherwise sample."
    )
    parser.addoption(
        "--update", action="store_true", help="Rewrite the golden C, counts and case numbers."
    )


def pytest_configure(config):
    """Builds stay out of the user's cache. Workers and runs share them, until --cache-clear."""
    os.environ.setdefault("OPGEN_CACHE_DIR", str(config.cache.mkdir("opgen")))
    os.environ.setdefault("OPGEN_JOBS", "1")  # pytest's own workers fill the cores.
    share_parsed_intrinsics()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with little_optimisation() if item.nodeid.startswith(_AROUND_KERNELS) else nullcontext():
        return (yield)
