#!/bin/sh
# Usage: gate.sh WRITE_PROGRAMS FOLDER SUITE DEVICE [TYPE | graph | probes]...
# Compiles a device's default kernels with the Mesa of a Debian suite, which it keeps in FOLDER. Fails if one
# does not build, or has scratch memory or spills. Midgard and V3D may spill.
set -eu
here=$(dirname "$(realpath "$0")") writer=$(realpath "$1") suite=$3 device=$4
mkdir -p "$2/$suite/include"
cd "$2/$suite"
folder=$PWD
shift 4

case $device in
mali-* | v3d) architecture=arm64 compiler=aarch64-linux-gnu-gcc ;;
*) architecture=amd64 compiler=cc ;;
esac
case $device in
mali-t860 | v3d) passing='^[0-9]* ' ;;
*) passing='^0 ' ;;
esac

if [ ! -e "private_bytes-$architecture" ]; then
    sh "$here/unpack.sh" . "$suite" $architecture
    ln -sfn /usr/include/CL include/CL
    $compiler -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 -Iinclude "$here/private_bytes.c" \
        $architecture/usr/lib/*/libOpenCL.so.1 -Wl,--allow-shlib-undefined -o "private_bytes-$architecture"
fi

rm -rf "$device"
mkdir "$device"
cd "$device"
"$writer" "$device" "$@"
md5sum -- *.cl | sort -u -k 1,1 | cut -c 35- >programs

# Rusticl would compile each twice. A compiler that dies leaves programs without a verdict.
RUSTICL_DEBUG=no_variants xargs -n 12 -P "$(nproc)" timeout 900 \
    sh "$here/on.sh" "$folder" "$device" "../private_bytes-$architecture" <programs >verdicts 2>log || true
grep -v "$passing" verdicts | while read -r verdict program; do
    echo "$verdict: $program $(head -n 1 "$program")"
done
passed=$(grep -c "$passing" verdicts) || true
echo "$device, under the Mesa of $suite: $passed of $(wc -l <programs) programs pass"
if grep -E 'Unhandled|Gave up' log || [ "$passed" != "$(wc -l <programs)" ]; then
    grep -v '^$' log | sort -u | head -n 20
    exit 1
fi
