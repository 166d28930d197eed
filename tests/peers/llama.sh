#!/bin/sh
# Usage: llama.sh CLINEAR FOLDER >llama.txt
# Writes three models of 8B into FOLDER, and runs llama-bench on them. Each line has the numerics, the
# architecture, the types, the prompt's length (0 for generating), the depth, and tokens a second.
set -eu

clinear=$1 folder=$2

# measure NUMERICS ARCHITECTURE TYPES
measure() {
    model=$folder/random-$2-$3.gguf
    [ -f "$model" ] || python3 "$(dirname "$0")/../ggml/make_random_model.py" "$model" "$3" "$2" >&2
    CLINEAR_NUMERICS=$1 "$clinear" run llama-bench -m "$model" -fa 1 -d 0,4096 -r 3 -o jsonl |
        sed -n "s/.*\"n_prompt\": \([0-9]*\).*\"n_depth\": \([0-9]*\).*\"avg_ts\": \([0-9.]*\).*/$* \1 \2 \3/p"
}

for types in Q8_0 Q4_K_M; do
    measure rounded llama $types
    measure fast llama $types
done
measure rounded qwen35 Q8_0
