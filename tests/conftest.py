import os

from support.precompiled import share_parsed_intrinsics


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
    share_parsed_intrinsics()
