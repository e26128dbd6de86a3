#!/bin/sh
# Puts a Windows Python with opgen's dependencies, and a Wine prefix, in the virtual environment
# of the given Python. tests/full/windows runs it. install-packages.sh has installed Wine and MinGW.
set -eu

python=$1
tools=$(dirname "$0")
folder=$("$python" -c 'import sys; print(sys.prefix)')/windows
requirements=$("$python" - "$tools/../pyproject.toml" <<'END'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    project = tomllib.load(file)["project"]
extras = project["optional-dependencies"]
# pip reads markers for this machine, and so misses what click needs only on Windows.
print(*project["dependencies"], *extras["onnx"], "colorama", sep="\n")
END
)
stamp=$({ echo "$requirements"; cat "$0"; } | cksum)
[ "$(cat "$folder/installed" 2>/dev/null)" != "$stamp" ] || exit 0

if ! command -v micromamba >/dev/null; then
    echo "The Windows tests get their Python from conda-forge, which needs micromamba on the PATH." >&2
    echo "Install micromamba, and run this again." >&2
    exit 2
fi
rm -rf "$folder"
mkdir -p "$folder"
micromamba create --quiet --yes --prefix "$folder/python" --platform win-64 \
    --channel conda-forge python=3.11
echo "$requirements" >"$folder/requirements.txt"
"$python" -m pip install --quiet --no-compile --platform win_amd64 --python-version 3.11 \
    --only-binary :all: --target "$folder/python/Lib/site-packages" -r "$folder/requirements.txt"

# Wine 8 lacks the library from which pydantic takes random numbers.
printf 'LIBRARY bcryptprimitives\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n' \
    >"$folder/bcryptprimitives.def"
x86_64-w64-mingw32-gcc -shared "$folder/bcryptprimitives.def" -o "$folder/python/bcryptprimitives.dll"

# Without the override, Wine offers to download its .NET runtime and browser.
export WINEPREFIX="$folder/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
wine winecfg -v win10
wineserver --wait
echo "$stamp" >"$folder/installed"
