#!/bin/sh
# Usage: test_operations.sh [all]
# Runs ggml's own test-backend-ops on the plug-in: a sample that builds few programs, or all of it.
# That program passes when nothing ran, so each line below has a least count of cases.
set -eu

# Operations, and the fewest of all their cases; then the fewest in the sample, and its pattern.
operations() {
    cat <<'END'
FLASH_ATTN_EXT 1 1 hsk=(64|72),hsv=...?,nh=4,.*kv=(113|512),nb=(1|35|75),.*softcap=0.*prec=f32,type_K[V]?=f16
MUL_MAT 1 1 type_a=(f16|q8_0),type_b=f32,m=16,n=(1|16),
MUL_MAT_ID 1 1 type_a=q8_0,.*n=(1|17|129),
CPY 1 1 type_src=(f32|f16|q8_0),type_dst=(f32|f16|q8_0)
SET_ROWS 1 1 ne=.256,5,
GET_ROWS 1 1 type=(f32|bf16|i32|q4_0),
ROPE 1 1 .
SOFT_MAX 1 1 ne=.(15|16|32),
ARGSORT 1 1 .
RMS_NORM 1 1 .
NORM 1 1 .
L2_NORM 1 1 .
SUM_ROWS 1 1 .
CONT 1 1 .
DUP 1 1 .
CONCAT 1 1 .
ADD 1 1 ne=.10,
ADD_ID 1 1 n_embd=32,
SUB 1 1 ne=.10,
MUL 1 1 ne=.10,
DIV 1 1 ne=.10,
SQR 1 1 .
SQRT 1 1 .
SCALE 1 1 .
CLAMP 1 1 .
REPEAT 1 1 .
NEG 1 1 .
EXP 1 1 .
TANH 1 1 .
SIGMOID 1 1 .
SOFTPLUS 1 1 .
RELU 1 1 .
SILU 1 1 .
GELU 1 1 .
GELU_ERF 1 1 .
GELU_QUICK 1 1 .
REGLU 1 1 .
SWIGLU 1 1 .
GEGLU 1 1 .
GEGLU_ERF 1 1 .
GEGLU_QUICK 1 1 .
SWIGLU_OAI 1 1 .
RMS_NORM_MUL_ADD 1 1 .
NORM_MUL_ADD 1 1 .
ADD_RMS_NORM 1 1 .
RMS_NORM_MUL_ROPE 1 1 ne=.128,
ROPE_SET_ROWS 1 1 .
MUL_MAT_VEC_FUSION 1 1 type=q4_0,glu_op=2,
MUL_MAT_ID_FUSION 1 1 type_a=f16,.*m=768,n=1,
TOPK_MOE 1 1 ne=.8,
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
