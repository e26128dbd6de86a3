"""Where the built-in YAML and templates lie, and where what is compiled is kept."""

import os
from pathlib import Path

import platformdirs

_PACKAGE = Path(__file__).resolve().parents[1]

# A wheel carries them inside the package; a checkout has them beside it.
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent

YAML_DIR = _ROOT / "yaml"
TEMPLATE_DIR = _ROOT / "templates"
BUILTIN_PROJECT = YAML_DIR / "projects" / "builtin.yaml"
STARTER_PROJECT = YAML_DIR / "projects" / "starter.yaml"


def cache_folder() -> Path:
    return Path(
        os.environ.get("OPGEN_CACHE_DIR") or platformdirs.user_cache_dir("opgen")
    ).absolute()
