#!/bin/sh
# Usage: compile.sh WRITE_PROGRAMS FOLDER
# Compiles kernels for devices that are not here. Fails on an error, a spill or a 64-bit integer, and on AMD
# if registers leave room for only one wave. With $TEST_SHARE set to I/N, it takes every N-th program.
set -eu

clang=${CLANG:-clang-15}
# Drivers keep no copy of a function that has been inlined.
internal=-Dalways_inline=always_inline,internal_linkage

fail() {
    printf '%s: %s\n' "$program" "$1" >&2
    exit 1
}

# For a 32-bit device, so that any 64-bit arithmetic is our own.
check_opencl_1_1() {
    "$clang" -w -cl-std=CL1.1 -target spir -O0 -S -emit-llvm "$program" -o "$program.ll"
    if grep -E '(add|sub|mul|shl|lshr|ashr|div|rem|and|or|load|store)( [a-z]+)* i64' "$program.ll"; then
        fail 'it uses 64-bit integers'
    fi
}

# Mesa 22 makes no copy of a struct that is passed by value.
check_parameters() {
    "$clang" -w -cl-std=CL1.2 -target spir -O1 -Dalways_inline=noinline -S -emit-llvm "$program" -o "$program.ll"
    if sed -E 's/read(only|none) byval//g' "$program.ll" | grep '^define.*spir_func.*byval'; then
        fail 'a function changes a struct that it was passed'
    fi
}

check_intel() {
    ocloc compile -file "$program" -device "$1" -options -w -out_dir "$1" >"$program.log" 2>&1 ||
        fail "$(cat "$program.log")"
    # The widest heads spill a little, and are still far better off than with the other attention.
    if grep -i spill "$program.log" && ! grep -q '^/. attend_tiled F16 256' "$program"; then
        fail "it spills on $1"
    fi
}

# reported FIELD: what the listing says of the kernel.
reported() {
    sed -n "/^; Kernel info:/,\$s/^; $1: //p" "$program.s" | head -n 1
}

check_gcn() {
    "$clang" -w "$internal" -cl-std=CL1.2 -target amdgcn-mesa-mesa3d -mcpu="$1" -nogpulib -O3 -S \
        -Xclang -mlink-builtin-bitcode -Xclang "/usr/lib/clc/$1-amdgcn-mesa-mesa3d.bc" \
        "$program" -o "$program.s"
    [ "$(reported ScratchSize)" = 0 ] || fail "it uses $(reported ScratchSize) bytes of scratch"
    # Tiled attention waits for arithmetic, so one wave keeps a unit busy.
    case $program in *attend_tiled.cl) return ;; esac
    [ "$(reported NumVgprs)" -le 128 ] || fail "it takes $(reported NumVgprs) registers"
}

# In two passes, as Mesa's Clover does it.
check_r600() {
    set -- -w -fno-crash-diagnostics -target r600-- -mcpu="$1" -O2
    "$clang" "$@" "$internal" -cl-std=CL1.1 -nogpulib -c -emit-llvm \
        -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/cypress-r600--.bc "$program" -o "$program.bc"
    "$clang" "$@" -S "$program.bc" -o "$program.s" 2>"$program.log" || fail "$(head -n 1 "$program.log")"
}

# check_branch INSTRUCTION CLANG_OPTION...
check_branch() {
    instruction=$1
    shift
    "$clang" -w "$@" -O2 -S "$program" -o "$program.s"
    grep -q -E "$instruction" "$program.s" || fail "it has no $instruction"
}

if [ "$1" = --one ]; then
    program=$2 target=${2%%+*}
    case $target in
    any) check_opencl_1_1; check_parameters ;;
    cypress) check_opencl_1_1; check_parameters; check_r600 "$target" ;;
    tahiti | gfx*) check_gcn "$target" ;;
    nvidia) check_branch 'dp4a|mma|prmt|shfl|cvt.f32.f16' -cl-std=CL1.2 -target nvptx64--nvidiacl -march=sm_80 \
        -Dnative_exp2=exp2 \
        -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/nvptx64--nvidiacl.bc ;;
    amd) check_branch v_dot4_i32_i8 -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu=gfx906 -nogpulib ;;
    rdna3) check_branch v_dot4_i32_iu8 -cl-std=CL1.2 -target amdgcn-amd-amdhsa -mcpu=gfx1100 -nogpulib ;;
    x86) check_branch 'vpmaddubsw|vpshufb|vcvtph2ps' -cl-std=CL1.2 -target x86_64 -march=haswell ;;
    arm) check_branch arm_dot -cl-std=CL1.2 -target spir -emit-llvm -Dcl_arm_integer_dot_product_int8 -cl-no-stdinc -include opencl-c.h ;;
    khronos) check_intel tgllp ;;
    fp16) check_branch 'x half>' -cl-std=CL1.2 -target spir -emit-llvm ;;
    standard) check_branch vload_half -cl-std=CL1.1 -target spir -emit-llvm ;;
    qualcomm) echo "$program: no compiler here takes this branch" ;;
    *) check_intel "$target" ;;
    esac
    exit
fi

script=$(realpath "$0") writer=$(realpath "$1")
rm -rf "$2"
mkdir -p "$2"
cd "$2"
"$writer"
printf '%s\n' *.cl | awk -v share="${TEST_SHARE:-0/1}" 'split(share, of, "/") && (NR - 1) % of[2] == of[1]' >chosen
test -s chosen
xargs -n 1 -P "$(nproc)" sh "$script" --one <chosen
echo "$(wc -l <chosen) programs compiled"
