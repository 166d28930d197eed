#!/bin/sh
# Usage: run.sh PEERS gpu|cpu >FILE.json
# Runs the cases of docs/performance.md with the program `peers`.
set -eu

peers=$1
case ${2-} in
gpu)
    set --
    for type in q8_0 q4_0 q4_k q6_k; do
        for shape in 4096x4096 14336x4096 4096x14336 128256x4096; do
            set -- "$@" "$type:1x$shape"
        done
    done
    for type in q4_1 q5_0 q5_1 q2_k q3_k q5_k iq4_nl iq4_xs mxfp4 f16 bf16; do
        set -- "$@" "$type:1x14336x4096"
    done
    set -- "$@" f32:1x4096x4096 f32:1x14336x4096 f32:1x4096x14336 \
        f32:8x4096x4096 f32:33x2560x2560 f32:512x4096x4096 f32:4096x4096x4096 \
        q8_0:8x4096x4096 q8_0:33x2560x2560 q8_0:512x4096x4096 \
        f32:512x4096x4096:exact q8_0:512x4096x4096:exact q8_0:1x14336x4096:exact \
        f32:4095x4097x4099 q8_0:1x14337x4128
    ;;
cpu)
    set -- q8_0:1x14336x4096 q4_0:1x14336x4096 q4_k:1x14336x4096 q6_k:1x14336x4096 \
        f32:1x14336x4096 f32:1024x1024x1024 q8_0:1024x1024x1024 \
        f32:1024x1024x1024:exact q8_0:1x14336x4096:exact
    ;;
*) echo 'run.sh: say gpu or cpu' >&2 && exit 2 ;;
esac
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
exec "$peers" "$@"
