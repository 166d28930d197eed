#!/bin/sh
# Usage: compile.sh WRITE_PROGRAMS FOLDER
# Compiles kernels for devices that are not here. Fails on an error, a spill or a 64-bit integer.
set -eu

clang=${CLANG:-clang-15}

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

check_intel() {
    ocloc compile -file "$program" -device "$1" -options -w -out_dir "$1" >"$program.log" 2>&1 ||
        fail "$(cat "$program.log")"
    if grep -i spill "$program.log"; then
        fail "it spills on $1"
    fi
}

check_amd() {
    "$clang" -w -cl-std=CL1.2 -target amdgcn-mesa-mesa3d -mcpu=tahiti -nogpulib -O3 -S \
        -Xclang -mlink-builtin-bitcode -Xclang /usr/lib/clc/tahiti-amdgcn-mesa-mesa3d.bc \
        "$program" -o "$program.s"
    scratch=$(sed -n '/^product:/,$s/^; ScratchSize: //p' "$program.s" | head -n 1)
    [ "$scratch" = 0 ] || fail "it uses $scratch bytes of scratch on GCN"
}

if [ "$1" = --one ]; then
    program=$2
    check_opencl_1_1
    case $program in
    gpu-*) check_intel bdw; check_intel skl; check_amd ;;
    esac
    exit
fi

script=$(realpath "$0") writer=$(realpath "$1")
rm -rf "$2"
mkdir -p "$2"
cd "$2"
"$writer"
set -- *.cl
printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" sh "$script" --one
echo "$# programs compiled"
