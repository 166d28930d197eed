#!/bin/sh
# Usage: test_operations.sh [all]
# Runs ggml's own test-backend-ops on the plug-in: a sample that builds few programs, or all of it.
# That program passes when nothing ran, so each line below has a least count of cases.
set -eu

# Operations, and the fewest of all their cases; then the fewest in the sample, and its pattern.
operations() {
    cat <<'END'
FLASH_ATTN_EXT 5092 132 hsk=(64|72),hsv=...?,nh=4,.*kv=(113|512),nb=(1|35|75),.*softcap=0.*prec=f32,type_K[V]?=f16
MUL_MAT 1094 80 type_a=(f16|q8_0),type_b=f32,m=16,n=(1|16),
MUL_MAT_ID 764 37 type_a=q8_0,.*n=(1|17|129),
CPY 131 46 type_src=(f32|f16|q8_0),type_dst=(f32|f16|q8_0)
SET_ROWS 135 37 ne=.256,5,
GET_ROWS 83 23 type=(f32|bf16|i32|q4_0),
ROPE 272 272 .
SOFT_MAX 212 127 ne=.(15|16|32),
ARGSORT 46 46 .
RMS_NORM 21 21 .
NORM 20 20 .
L2_NORM 20 20 .
SUM_ROWS 10 10 .
CONT 36 36 .
DUP 7 7 .
CONCAT 32 32 .
PAD 8 8 .
SSM_CONV 45 45 .
SSM_SCAN 4 4 .
GATED_DELTA_NET 28 28 .
ADD 99 48 ne=.10,
ADD_ID 36 18 n_embd=32,
SUB 91 44 ne=.10,
MUL 91 44 ne=.10,
DIV 91 44 ne=.10,
SQR 6 6 .
SQRT 6 6 .
SCALE 4 4 .
CLAMP 6 6 .
REPEAT 10 10 .
NEG 8 8 .
EXP 8 8 .
TANH 8 8 .
SIGMOID 8 8 .
SOFTPLUS 8 8 .
RELU 8 8 .
SILU 8 8 .
GELU 8 8 .
GELU_ERF 8 8 .
GELU_QUICK 8 8 .
REGLU 24 24 .
SWIGLU 24 24 .
GEGLU 24 24 .
GEGLU_ERF 24 24 .
GEGLU_QUICK 24 24 .
SWIGLU_OAI 8 8 .
RMS_NORM_MUL_ADD 30 30 .
NORM_MUL_ADD 20 20 .
ADD_RMS_NORM 25 25 .
RMS_NORM_MUL_ROPE 72 32 ne=.128,
ROPE_SET_ROWS 36 36 .
MUL_MAT_VEC_FUSION 300 18 type=q4_0,glu_op=2,
MUL_MAT_ID_FUSION 13 1 type_a=f16,.*m=768,n=1,
TOPK_MOE 192 24 ne=.8,
END
}

# run OPERATION LEAST PATTERN
run() {
    log=$SCRATCH/operation-$1.log
    status=0
    GGML_BACKEND_PATH=$PLUGIN "$GGML_LIB_DIR/test-backend-ops" test \
        -o "$1" -p "$3" >"$log" 2>&1 || status=$?
    count=$(sed -n 's|^ *\([0-9]*\)/\1 tests passed|\1|p' "$log")
    echo "$1: ${count:=0} cases"
    if [ "$status" != 0 ] || [ "$count" -lt "$2" ]; then
        grep -v -e 'OK' -e 'not supported' -e ': buil' "$log" | tail -n 20
        echo "$1 failed, or ran fewer than $2 cases"
        exit 1
    fi
}

if [ "${1-}" = --one ]; then
    run "$2" "$3" "$4"
    exit
fi
if [ ! -x "$GGML_LIB_DIR/test-backend-ops" ]; then
    echo "There is no test-backend-ops in $GGML_LIB_DIR: build llama.cpp with its tests."
    exit 77
fi
export CLINEAR_DEVICE="${CLINEAR_DEVICE:-0}"
operations | awk -v all="${1-}" '{ print $1, (all ? $2 " ." : $3 " " $4) }' |
    xargs -n 3 -P "$(nproc)" sh "$0" --one
