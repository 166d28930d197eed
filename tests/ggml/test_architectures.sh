#!/bin/sh
# Usage: test_architectures.sh [all]
# Runs llama.cpp's own test-llama-archs on the plug-in: a few architectures, picked by $TEST_SEED, or all.
# One crash ends that program, so each runs apart. It passes when nothing ran, so the passes are counted.
set -eu
program=$GGML_LIB_DIR/test-llama-archs

if [ "${1-}" = --one ]; then
    export TMPDIR="$SCRATCH/architecture-$2"
    mkdir -p "$TMPDIR"
    status=0
    GGML_BACKEND_PATH=$PLUGIN "$program" -a "^$2\$" -s "${TEST_SEED:-1}" -b "CLINEAR$CLINEAR_DEVICE" \
        >"$TMPDIR.log" 2>&1 || status=$?
    rm -rf "$TMPDIR"
    if [ "$status" != 0 ] || grep -q 'falls back on the CPU' "$TMPDIR.log"; then
        tail -n 10 "$TMPDIR.log"
        echo "$2: FAILED"
    elif grep -q 'Summary: all' "$TMPDIR.log"; then
        echo "$2: passed"
    else
        echo "$2: not tested by llama.cpp"
    fi
    exit
fi
if [ ! -x "$program" ] || ! grep -q -e --backend "$GGML_SOURCE_DIR/../tests/test-llama-archs.cpp"; then
    echo "There is no test-llama-archs of ggml 1.0.0 or later in $GGML_LIB_DIR."
    exit 77
fi

# llama.cpp's names for them are in no header, and no program lists them.
names() {
    sed -n 's/^ *{ LLM_ARCH_[A-Z0-9_]*, *"\([a-z][^"]*\)" *},.*/\1/p' "$GGML_SOURCE_DIR/../src/llama-arch.cpp"
}

# A hybrid that clears its state in place or a mixture of grouped experts, and any other.
sample() {
    if [ $((${TEST_SEED:-1} % 2)) = 1 ]; then echo qwen35; else echo bailingmoe2; fi
    names | awk -v seed="${TEST_SEED:-1}" 'BEGIN { srand(seed) } { print rand(), $0 }' | sort | head -n 1 | cut -d ' ' -f 2
}

export CLINEAR_DEVICE="${CLINEAR_DEVICE:-0}"
if [ "${1-}" = all ]; then least=150 && chosen=$(names); else least=1 && chosen=$(sample); fi
echo "$chosen" | tr ' ' '\n' | sort -u | xargs -n 1 -P "$(nproc)" sh "$0" --one | tee "$SCRATCH/architectures.log"
passed=$(grep -c ': passed$' "$SCRATCH/architectures.log")
echo "$passed passed, of at least $least"
! grep -q FAILED "$SCRATCH/architectures.log" && [ "$passed" -ge "$least" ]
