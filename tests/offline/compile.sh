#!/bin/sh
# Usage: compile.sh WRITE_PROGRAMS FOLDER
# Compiles kernels for devices that are not here. Fails on an error, a spill or a 64-bit integer, and on AMD
# if registers leave room for only one wave.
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

check_intel() {
    ocloc compile -file "$program" -device "$1" -options -w -out_dir "$1" >"$program.log" 2>&1 ||
        fail "$(cat "$program.log")"
    if grep -i spill "$program.log"; then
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

if [ "$1" = --one ]; then
    program=$2 target=${2%%+*}
    case $target in
    any) check_opencl_1_1 ;;
    cypress) check_opencl_1_1; check_r600 "$target" ;;
    tahiti | gfx*) check_gcn "$target" ;;
    *) check_intel "$target" ;;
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
