#!/bin/sh
# Usage: cross.sh build|check SOURCE_DIR WORK_DIR
# Builds clinear for 64-bit Arm, and starts it under QEMU. `check` also runs `clinear check` there, on
# Debian's PoCL for Arm. The packages are unpacked into WORK_DIR, and nothing is installed.
set -eu

source=$(cd "$2" && pwd)
mkdir -p "$3/apt/lists/partial" "$3/apt/archives/partial" "$3/build"
cd "$3"
root=$PWD/root triplet=aarch64-linux-gnu

unpack() {
    : >apt/status
    for action in update "install --download-only --no-install-recommends $*"; do
        # shellcheck disable=SC2086 # its words
        apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
            -o Dir::State="$PWD/apt" -o Dir::State::status="$PWD/apt/status" -o Dir::Cache="$PWD/apt" \
            -o APT::Update::Post-Invoke::= $action >/dev/null
    done
    for package in apt/archives/*.deb; do
        dpkg-deb -x "$package" "$root"
    done
}

if [ "$1" = check ]; then
    unpack ocl-icd-opencl-dev pocl-opencl-icd
else
    unpack ocl-icd-opencl-dev
fi
mkdir -p opencl
cp -RL "$root/usr/include/CL" "$root/usr/lib/$triplet/libOpenCL.so" opencl
cd build
PKG_CONFIG=false "$source/configure" --quiet --host=$triplet --disable-shared --disable-tests CFLAGS='-O1 -Werror' \
    --with-opencl-include="$PWD/../opencl" --with-opencl-lib="$PWD/../opencl"
make -s V=1 LIBTOOLFLAGS=--silent -j "$(nproc)"

export QEMU_LD_PREFIX="$root"
qemu-aarch64 ./clinear inspect "$source/tests/files/decode_fixture.gguf" | grep '^total'
[ "$1" = check ] || exit 0

# PoCL links each kernel with the `ld` that it finds first, which must know where libgcc is. It finds
# its own files from the path that it was loaded by.
mkdir -p linker
printf '#!/bin/sh\nexec %s-ld "$@" -L%s -L/usr/%s/lib\n' $triplet \
    "$(dirname "$($triplet-gcc -print-libgcc-file-name)")" $triplet >linker/ld
chmod +x linker/ld
COMPILER_PATH=$PWD/linker OCL_ICD_VENDORS=$root/etc/OpenCL/vendors/pocl.icd POCL_LLVM_CPU_NAME=cortex-a53 \
    POCL_CACHE_DIR=$PWD/cache CLINEAR_CACHE_DIR=$PWD/cache \
    qemu-aarch64 -E LD_LIBRARY_PATH="$root/usr/lib/$triplet" ./clinear check --type q8_0 --type q4_k
