#!/usr/bin/env bash
# Installs PostgreSQL's server if it is missing. The tests start a cluster of their own, on loopback.
set -euo pipefail

if command -v initdb >/dev/null || compgen -G '/usr/lib/postgresql/*/bin/initdb' >/dev/null; then
    exit 0
elif command -v apt-get >/dev/null; then
    as_root=$([ "$(id -u)" = 0 ] || echo sudo)
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql
else
    echo "Install PostgreSQL, and put its initdb on the PATH." >&2
    exit 2
fi
