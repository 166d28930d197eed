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
            set -- "$@" "$type:1x$shape" "$type:1x$shape:rounded"
        done
    done
    for type in q4_1 q5_0 q5_1 q2_k q3_k q5_k iq4_nl iq4_xs mxfp4 f16 bf16; do
        set -- "$@" "$type:1x14336x4096" "$type:1x14336x4096:rounded"
    done
    for type in iq1_s iq1_m iq2_xxs iq2_xs iq2_s iq3_xxs iq3_s tq1_0 tq2_0 nvfp4 q1_0 q2_0 \
        f8_e4m3; do
        set -- "$@" "$type:1x14336x4096:rounded"
    done
    for m in 4 8 32 128 512; do
        set -- "$@" "q8_0:${m}x4096x4096:rounded" "q4_k:${m}x4096x4096:rounded"
    done
    set -- "$@" q8_0:512x14336x4096:rounded q4_k:512x14336x4096:rounded \
        f16:512x4096x4096:rounded bf16:512x4096x4096:rounded
    set -- "$@" f32:1x4096x4096 f32:1x14336x4096 f32:1x4096x14336 \
        f32:8x4096x4096 f32:33x2560x2560 f32:512x4096x4096 f32:4096x4096x4096 \
        q8_0:8x4096x4096 q8_0:33x2560x2560 q8_0:512x4096x4096 \
        f32:512x4096x4096:exact q8_0:512x4096x4096:exact q8_0:1x14336x4096:exact \
        f32:4095x4097x4099 q8_0:1x14337x4128
    ;;
cpu)
    set --
    for type in q8_0 q4_0 q4_k q6_k iq4_xs; do
        set -- "$@" "$type:1x11008x4096" "$type:1x11008x4096:rounded"
    done
    set -- "$@" f32:1x11008x4096 f32:1152x1152x1152 q8_0:1152x1152x1152 \
        f32:1152x1152x1152:exact q8_0:1x11008x4096:exact
    ;;
*) echo 'run.sh: say gpu or cpu' >&2 && exit 2 ;;
esac
# OpenBLAS takes a processor that is newer than itself for a Pentium 4.
unset OPENBLAS_CORETYPE OPENBLAS_L2_SIZE
! grep -q avx512bw /proc/cpuinfo || export OPENBLAS_CORETYPE=SkylakeX
exec "$peers" "$@"
