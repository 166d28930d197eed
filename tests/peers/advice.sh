#!/bin/sh
# Usage: advice.sh CLINEAR LLAMA_FOLDER MODEL.gguf
# Holds `clinear advise` against whole runs of llama-bench on device 0: as it is, and with a wait added to
# each of its launches.
set -eu
clinear=$1 llama=$2 model=$3
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
${CC:-cc} -shared -fPIC -D_GNU_SOURCE -o "$work/slowly.so" "$(dirname "$0")/slowly.c" -ldl

# turn WAY FLAG...: the seconds for a prompt of 512 and an answer of 128.
turn() {
    way=$1
    shift
    "$clinear" run --device 0 "$llama/llama-bench" -m "$model" -fa 1 -p 512 -n 128 -r 1 -o jsonl "$@" 2>/dev/null |
        sed 's/.*"avg_ns": \([0-9]*\).*/\1/' | awk -v way="$way" '{ sum += $1 } END { print way, sum / 1e9 }'
}

for wait in 0 500 5000; do
    export LD_PRELOAD="$work/slowly.so" LAUNCH_MICROSECONDS=$wait
    advice=$("$clinear" advise "$model" --device 0 --llama "$llama" --json | sed -n 's/^{"advice": "\([a-z]*\)".*/\1/p')
    {
        turn cpu -dev none
        turn device -dev CLINEAR0
        turn prompts -dev CLINEAR0 -ngl 0
    } | awk -v advice="$advice" -v wait="$wait" '
        { seconds[$1] = $2; if (NR == 1 || $2 < least) least = $2; all = all " " $0 }
        END { print wait " us:" all "; advised " advice; exit !(advice in seconds && seconds[advice] < 1.15 * least) }'
done
