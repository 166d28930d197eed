# shellcheck shell=sh
# What the tests of the command share. Sourcing it moves to an empty folder under $SCRATCH.
set -eu

make_model=$(dirname "$CLINEAR")/tests/files/make_model
folder=$SCRATCH/$(basename "$0" .sh)
rm -rf "$folder"
mkdir -p "$folder"
cd "$folder"

fail() {
    printf 'FAIL: %s\n' "$*"
    cat out err
    exit 1
} >&2

# make_model PATH [NAME]...: see make_model.c.
make_model() {
    "$make_model" "$@"
}

# run STATUS ARGUMENT...: clinear must exit so. What it prints is left in `out` and `err`.
run() {
    wanted=$1
    shift
    status=0
    "$CLINEAR" "$@" >out 2>err || status=$?
    [ "$status" -eq "$wanted" ] || fail "clinear $*: exit status $status, not $wanted"
}

# succeeds ARGUMENT...: and says nothing on stderr.
succeeds() {
    run 0 "$@"
    [ ! -s err ] || fail "clinear $*: wrote to stderr"
}

# holds FILE TEXT
holds() {
    grep -qF -e "$2" "$1" || fail "$1 lacks: $2"
}

# refuses STATUS WORDS ARGUMENT...: in one line on stderr, with nothing on stdout.
refuses() {
    wanted=$1 words=$2
    shift 2
    run "$wanted" "$@"
    holds err "$words"
    [ "$(wc -l <err)" -eq 1 ] || fail "clinear $*: more than one line"
    [ ! -s out ] || fail "clinear $*: wrote to stdout"
}
