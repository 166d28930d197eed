#!/bin/sh
# Usage: test_operations.sh [all]
# Runs ggml's own test-backend-ops on the plug-in: a sample that builds few programs, or all of it.
# With $TEST_SHARE set to I/N, it runs every N-th line below.
# That program passes when nothing ran, so each line below has a least count of cases.
set -eu

# Operations, and the fewest of all their cases in ggml 1.0.0 that its CPU backend can check; then the
# fewest in the sample, and its pattern.
operations() {
    cat <<'END'
FLASH_ATTN_EXT 5693 132 hsk=(64|72),hsv=...?,nh=4,.*kv=(113|512),nb=(1|35|75),.*softcap=0.*prec=f32,type_K[V]?=f16
MUL_MAT 2900 85 type_a=(f16|q8_0),type_b=f32,m=16,n=(1|16),
MUL_MAT_HADAMARD 32 32 .
MUL_MAT_PREC_SRC1_F32 12 12 .
MUL_MAT_ID 1270 52 type_a=q8_0,.*n=(1|17|129),
CPY 349 149 type_src=(f32|f16|q8_0),type_dst=(f32|f16|q8_0)
SET_ROWS 282 74 ne=.256,5,
GET_ROWS 184 40 type=(f32|bf16|i32|q4_0),
ROPE 534 534 .
SOFT_MAX 214 127 ne=.(15|16|32),
ARGSORT 98 52 ne=.([0-9]{1,3}|102[345]|2049),
RMS_NORM 61 61 .
NORM 51 51 .
L2_NORM 21 21 .
SUM_ROWS 11 11 .
CONT 91 91 .
DUP 10 10 .
CONCAT 216 216 .
PAD 37 37 .
SSM_CONV 75 75 .
SSM_SCAN 17 17 .
GATED_DELTA_NET 75 75 .
ADD 160 68 ne=.10,
ADD_ID 72 36 n_embd=32,
SUB 141 68 ne=.10,
MUL 142 68 ne=.10,
DIV 141 68 ne=.10,
SQR 9 9 .
SQRT 9 9 .
SCALE 15 15 .
CLAMP 12 12 .
REPEAT 18 18 .
FILL 7 7 .
NEG 12 12 .
EXP 12 12 .
TANH 12 12 .
SIGMOID 13 13 .
SOFTPLUS 12 12 .
RELU 12 12 .
SILU 12 12 .
GELU 12 12 .
GELU_ERF 12 12 .
GELU_QUICK 12 12 .
REGLU 36 36 .
SWIGLU 36 36 .
GEGLU 36 36 .
GEGLU_ERF 36 36 .
GEGLU_QUICK 36 36 .
SWIGLU_OAI 24 24 .
SWIGLU_CLAMP 12 12 .
CONV_2D 1574 32 ne_input=.141,1,[0-9]*,2.,ne_kernel=.3,1,
CONV_3D 286 8 s0=2,s1=2,s2=2,p0=1,p1=1,p2=1,d0=2,
IM2COL 113 64 ne_input=.20,20,
IM2COL_3D 2051 64 s0=3,s1=1,s2=3,p0=3,p1=0,
TOP_K 534 25 ne=.(16|60|1025|2049),
POOL_1D 240 240 .
POOL_2D 144 144 .
CONV_TRANSPOSE_1D 116 116 .
CONV_TRANSPOSE_2D 8 8 .
CONV_2D_DW 8 8 .
COL2IM_1D 38 38 .
UPSCALE 24 24 .
GROUP_NORM 3 3 .
MEAN 17 17 .
SUM 12 12 .
CUMSUM 15 15 .
ARGMAX 7 7 .
ARANGE 10 10 .
TIMESTEP_EMBEDDING 6 6 .
SET 12 12 .
ACC 6 6 .
TRI 16 16 .
DIAG 9 9 .
ROLL 7 7 .
PAD_REFLECT_1D 7 7 .
RWKV_WKV6 4 4 .
RWKV_WKV7 5 5 .
GATED_LINEAR_ATTN 4 4 .
FLOOR,CEIL,ROUND,TRUNC 84 28 type=f32
ABS,SGN,STEP,LOG,SIN,COS,EXPM1 75 25 type=f32
ELU,HARDSWISH,HARDSIGMOID,LEAKY_RELU,XIELU 52 17 type=f32
RMS_NORM_MUL_ADD 30 30 .
NORM_MUL_ADD 20 20 .
ADD_RMS_NORM 25 25 .
RMS_NORM_MUL_ROPE 72 32 ne=.128,
ROPE_SET_ROWS 36 36 .
MUL_MAT_FUSION,MUL_MAT_VEC_FUSION 300 18 type=q4_0,glu_op=2,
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
    if [ "$status" != 0 ] || [ "$count" -lt "$2" ] || grep 'falls back on the CPU' "$log"; then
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
# Earlier releases have fewer cases.
major=$(sh "${srcdir:?}/src/ggml/host/releases.sh" --in "$GGML_SOURCE_DIR" | cut -d . -f 1)
operations | awk -v all="${1-}" -v major="$major" -v share="${TEST_SHARE:-0/1}" '
    split(share, of, "/") && (NR - 1) % of[2] == of[1] && (major > 0 || !/^MUL_MAT_(HADAMARD|PREC)|^SWIGLU_CLAMP|^COL2IM/) {
        print $1, (major == 0 ? 1 : all ? $2 : $3), (all ? "." : $4)
    }' | xargs -n 3 -P "$(nproc)" sh "$0" --one
