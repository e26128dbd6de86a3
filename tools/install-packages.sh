#!/bin/sh
# Installs those of debian-packages.txt that are missing.
set -eu

missing=
for package in $(sed 's/#.*//' "$(dirname "$0")/debian-packages.txt"); do
    if ! dpkg-query --show --showformat='${Status}' "$package" 2>/dev/null | grep -q 'ok installed'; then
        missing="$missing $package"
    fi
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "The full tests need Debian 12 or its like, with:$missing" >&2
    exit 2
fi
[ "$(id -u)" = 0 ] && root=env || root="sudo env"
$root apt-get update -qq
$root DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
