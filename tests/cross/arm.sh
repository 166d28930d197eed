#!/bin/sh
# Usage: arm.sh build|check arm64|armhf SOURCE_DIR WORK_DIR
# Builds clinear for Arm, and starts it under QEMU. `check` also runs `clinear check` there, on Debian's
# PoCL for Arm. The packages are unpacked into WORK_DIR, and nothing is installed.
set -eu
goal=$1 architecture=$2
shift
case $architecture in
arm64) triplet=aarch64-linux-gnu qemu=qemu-aarch64 processor=cortex-a53 ;;
*) triplet=arm-linux-gnueabihf qemu=qemu-arm processor=cortex-a7 ;;
esac

source=$(cd "$2" && pwd)
mkdir -p "$3/apt/lists/partial" "$3/apt/archives/partial" "$3/build"
cd "$3"
root=$PWD/root

unpack() {
    : >apt/status
    for action in update "install --download-only --no-install-recommends $*"; do
        # shellcheck disable=SC2086 # its words
        apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o APT::Sandbox::User="$(id -un)" \
            -o Dir::State="$PWD/apt" -o Dir::State::status="$PWD/apt/status" -o Dir::Cache="$PWD/apt" \
            -o APT::Update::Post-Invoke::= $action >/dev/null
    done
    for package in apt/archives/*.deb; do
        dpkg-deb -x "$package" "$root"
    done
}

if [ "$goal" = check ]; then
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
$qemu ./clinear inspect "$source/tests/files/decode_fixture.gguf" | grep '^total'
[ "$goal" = check ] || exit 0

# PoCL links each kernel with the `ld` that it finds first, which must know where libgcc is. It finds
# its own files from the path that it was loaded by.
mkdir -p linker
printf '#!/bin/sh\nexec %s-ld "$@" -L%s -L/usr/%s/lib\n' $triplet \
    "$(dirname "$($triplet-gcc -print-libgcc-file-name)")" $triplet >linker/ld
chmod +x linker/ld
COMPILER_PATH=$PWD/linker OCL_ICD_VENDORS=$root/etc/OpenCL/vendors/pocl.icd POCL_LLVM_CPU_NAME=$processor \
    POCL_CACHE_DIR=$PWD/cache CLINEAR_CACHE_DIR=$PWD/cache \
    $qemu -E LD_LIBRARY_PATH="$root/usr/lib/$triplet" ./clinear check --type q8_0 --type q4_k
