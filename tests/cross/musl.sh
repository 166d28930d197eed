#!/bin/sh
# Usage: musl.sh SOURCE_DIR WORK_DIR [CONFIGURE_ARGUMENT]...
# Builds clinear with musl, and starts it. Debian has no OpenCL
# for musl, so a loader that finds no driver stands in.
set -eu
source=$(cd "$1" && pwd)
mkdir -p "$2/opencl"
cd "$2"
shift 2

cp -RL /usr/include/CL opencl
grep -oh '^cl[A-Za-z0-9]*(' opencl/CL/cl.h | sort -u | sed 's/.*/int &void) { return -1001; }/' |
    musl-gcc -shared -fPIC -x c - -o opencl/libOpenCL.so
PKG_CONFIG=false "$source/configure" --quiet --disable-tests CC=musl-gcc CFLAGS='-O0 -Werror' \
    LDFLAGS="-Wl,-rpath,$PWD/opencl" --with-opencl-include="$PWD/opencl" --with-opencl-lib="$PWD/opencl" "$@"
make -s V=1 LIBTOOLFLAGS=--silent -j "$(nproc)"
./clinear inspect "$source/tests/files/decode_fixture.gguf" | grep '^total'
./clinear devices 2>&1 | grep -i 'no OpenCL'
