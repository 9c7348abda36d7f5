# Shared by the scripts in this folder.
set -euo pipefail

scripts=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/freshet

say() { echo "$(basename "$0"): $*" >&2; }
fail() { say "$@"; exit 1; }

# Prints the calling script's opening comment.
usage() { sed -n '2,/^[^#]/s/^# \?//p' "$0" >&2; exit 2; }

port_is_open() { (exec 3<>"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# Takes a folder to make, a POM in this folder, and any options for Maven.
fetch_jars() {
    command -v mvn >/dev/null || fail "Maven is missing: run scripts/install-deps test"
    say "downloading to $1: the jars in $scripts/$2"
    rm -rf "$1.partial"
    mvn -q -B -f "$scripts/$2" "${@:3}" -DoutputDirectory="$1.partial" \
        org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies >&2
    rm -rf "$1"
    mv "$1.partial" "$1"
}

# Runs a command while no other script changes the cache.
with_cache_lock() {
    mkdir -p "$cache"
    { flock 9; "$@"; } 9>"$cache/lock"
}
