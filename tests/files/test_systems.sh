#!/bin/sh
# What quickstart and `clinear setup` make of other systems, on mocks of them.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
: >err
export CLINEAR_ROOT="$PWD/root" PATH="$PWD/tools:$PATH" PREFIX=
mkdir -p tools root/etc/OpenCL/vendors usr/bin usr/lib

# tool NAME BODY
tool() {
    printf '#!/bin/sh\n%s\n' "$2" >"tools/$1"
    chmod +x "tools/$1"
}

# says WORDS FUNCTION ARGUMENT...
says() {
    words=$1
    shift
    sh -c '. "$srcdir/src/system.sh"; . "$srcdir/src/ggml/host/library.sh"; "$@" && echo "${library-}" || echo none' sh "$@" >out 2>&1 || true
    holds out "$words"
}

tool dpkg-query 'exit 1'
tool apt-get 'echo apt-get "$@"'
tool sudo 'echo sudo "$@"'
tool id 'echo 10123'
says 'nothing is installed for you' install_missing
: >root/etc/debian_version
says 'sudo env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends gcc' install_missing pip
PREFIX=$PWD/data/com.termux/files/usr says 'recommends clang binutils make pkg-config ocl-icd opencl-headers python-pip' install_missing pip
! grep -q sudo out || fail 'Termux has no sudo'

says none vendors_driver
mkdir -p root/usr/lib/aarch64-linux-gnu root/vendor/lib64 root/vendor/lib
echo 'a driver for GL alone' >root/usr/lib/libmali.so
echo clCreateSubDevices >root/usr/lib/aarch64-linux-gnu/libmali.so.1
echo libpocl.so >root/etc/OpenCL/vendors/pocl.icd
says root/usr/lib/aarch64-linux-gnu/libmali.so.1 vendors_driver
echo clCreateSubDevices | tee root/vendor/lib/libOpenCL.so >root/vendor/lib64/libOpenCL.so
says /libOpenCL.so vendors_driver
echo libmali.so >root/etc/OpenCL/vendors/mali.icd
says none vendors_driver

: >usr/bin/llama-cli
: >usr/lib/libggml-base.so
here=$(pwd -P)
for listing in "	libggml-base.so.0 => $here/usr/lib/libggml-base.so (0x7f00)" "libggml-base.so => $here/usr/lib/libggml-base.so" \
    'libllama.so' '  NEEDED libggml-base.so'; do
    tool ldd "echo 'libc.so => /system/lib64/libc.so'; echo '$listing'"
    says "$here/usr/lib/libggml-base.so" find_program usr/bin/llama-cli
done
tool ldd 'echo libc.so'
says 'has no shared libggml-base' find_program usr/bin/llama-cli

mkdir usr/lib/ollama
: >usr/bin/ollama
: >usr/lib/ollama/libggml-base.so.0
says "$here/usr/lib/ollama/libggml-base.so.0" find_program usr/bin/ollama

rm -r tools
echo 'int ggml_init;' | ${CC:-cc} -shared -x c - -o usr/lib/libggml-base.so
run 1 setup usr/lib/libggml-base.so
holds err 'too old to tell its release'
echo 'void *ggml_version(void) { return 0; }' | ${CC:-cc} -shared -x c - -o usr/lib/ollama/libggml-base.so.0
run 1 setup usr/bin/ollama
holds err 'git clone --depth 1 --branch'
