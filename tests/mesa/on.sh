#!/bin/sh
# Usage: on.sh FOLDER DEVICE PROGRAM [ARGUMENT]...
# Runs a program with one device, of the Mesa that unpack.sh put in FOLDER.
#
#   zink                               computes, on the CPU
#   adreno-630 adreno-750 radeonsi     only compile, over a mock of the kernel's driver
#   mali-g610 mali-g52 mali-t860 v3d   likewise, under QEMU: PROGRAM is for arm64
set -eu
folder=$(realpath "$1") device=$2 architecture=amd64 emulator='' shim=''
shift 2

case $device in
mali-g610) export RUSTICL_ENABLE=panfrost PAN_GPU_ID=a867 ;;
mali-g52) export RUSTICL_ENABLE=panfrost PAN_GPU_ID=7212 ;;
mali-t860) export RUSTICL_ENABLE=panfrost PAN_GPU_ID=860 ;;
v3d) export RUSTICL_ENABLE=v3d ;;
adreno-*) export RUSTICL_ENABLE=freedreno FD_GPU_ID="${device#adreno-}" ;;
radeonsi) export RUSTICL_ENABLE=radeonsi AMDGPU_GPU_ID=navi21 ;;
zink) # Asked for by its own name, it would need a render node.
    export RUSTICL_ENABLE=llvmpipe GALLIUM_DRIVER=zink LIBGL_ALWAYS_SOFTWARE=1
    VK_DRIVER_FILES=$(echo "$folder"/amd64/usr/share/vulkan/icd.d/lvp_icd*.json) && export VK_DRIVER_FILES ;;
*) echo "on.sh: there is no device $device" >&2 && exit 2 ;;
esac
case $device in
mali-* | v3d) architecture=arm64 emulator='qemu-aarch64 -cpu cortex-a72' shim=$RUSTICL_ENABLE ;;
adreno-*) shim=freedreno ;;
radeonsi) shim=amdgpu ;;
esac

root=$folder/$architecture
export OCL_ICD_VENDORS="$root/etc/OpenCL/vendors" MESA_SHADER_CACHE_DIR="$folder/cache"
exec 9<"$root/usr/lib/clc"

# The libraries need their suite's C library, and so its loader.
libraries=$(echo "$root"/usr/lib/*-linux-gnu)
exec $emulator "$libraries"/ld-linux-*.so.? --library-path "$libraries" \
    --preload "${shim:+$libraries/lib${shim}_noop_drm_shim.so}" "$@"
