#!/bin/sh
# Usage: tests/fuzz/run.sh [SECONDS] [TARGET]...
#
# Builds each fuzz_TARGET.c with libFuzzer, ASan and UBSan, and runs it for so long (default: every
# target, for 60 seconds). Needs clang and no configured tree. Programs, corpora and findings stay
# in $FUZZ_DIR (default: build-fuzz); to repeat a finding, give its file to the program.
set -eu

root=$(cd "$(dirname "$0")/../.." && pwd)
mkdir -p "${FUZZ_DIR:=$root/build-fuzz}"
work=$(cd "$FUZZ_DIR" && pwd)
cd "$root"
mkdir -p "$work/src/kernels"
: >"$work/src/kernels/sources.inc" # no target writes a program

# What each target needs besides src/base and src/format.
sources_of() {
    writers='tests/files/writers.c tests/support/random.c'
    case $1 in
    gguf) echo src/gguf/*.c "$writers" ;;
    npy) echo src/cli/npy*.c src/cli/arguments.c src/cli/failure.c src/cli/print.c src/cli/syntax.c "$writers" ;;
    tuning) echo "$(printf '%s\n' src/kernels/*.c | grep -v dispatch)" src/base/store.c src/base/log.c ;;
    *) echo "run.sh: there is no target '$1'" >&2 && exit 2 ;;
    esac
}

build() {
    sources=$(sources_of "$1")
    # shellcheck disable=SC2086 # a list of paths without spaces
    "${CLANG:-clang}" -std=c11 -D_GNU_SOURCE -g -O1 -Iinclude -Isrc -Itests -I"$work" \
        -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all -o "$work/fuzz_$1" \
        "tests/fuzz/fuzz_$1.c" tests/fuzz/seeds.c src/base/error.c src/base/mapped.c src/base/text.c src/format/*.c \
        $sources -lm
}

# The inputs are small, so a large allocation can only have been sized by a claim.
run() {
    corpus=$work/corpus_$1
    mkdir -p "$corpus"
    FUZZ_CORPUS=$corpus "$work/fuzz_$1" -max_total_time="$seconds" -timeout=10 -max_len=16384 \
        -malloc_limit_mb=64 -print_final_stats=1 -artifact_prefix="$work/$1-" "$corpus"
}

seconds=60
case ${1-} in
[0-9]*) seconds=$1 && shift ;;
esac
if [ $# -eq 0 ]; then
    for file in tests/fuzz/fuzz_*.c; do
        set -- "$@" "$(basename "${file#*/fuzz_}" .c)"
    done
fi
for target; do
    build "$target"
    run "$target"
done
