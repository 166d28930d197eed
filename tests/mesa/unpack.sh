#!/bin/sh
# Usage: unpack.sh FOLDER SUITE amd64|arm64
# Unpacks the Mesa of a Debian suite, with all that it needs, into FOLDER/ARCHITECTURE. It installs nothing.
# The host is Debian on x86-64. Debian builds the drivers of Mali and V3D for Arm alone.
set -eu
mkdir -p "$1"
suite=$2 architecture=$3 root=$(realpath "$1")/$3 state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT

# shellcheck disable=SC2016 # the field is apt's
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
keyring=$(dpkg -L debian-archive-keyring | grep -m 1 '/debian-archive-keyring\.gpg$')
mkdir -p "$state/lists/partial" "$state/archives/partial"
: >"$state/status"
printf '%s\n' "${suite%-backports}" "$suite" | uniq |
    sed "s|.*|deb [signed-by=$keyring] ${mirror:?run apt-get update} & main|" >"$state/sources.list"

# It believes that nothing is installed, and so fetches every dependency.
own_apt() {
    apt-get -qq -o APT::Architecture="$architecture" -o APT::Architectures="$architecture" \
        -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$state/lists" -o Dir::State::Status="$state/status" -o Dir::Cache="$state" "$@"
}

set -- mesa-opencl-icd mesa-drm-shim
[ "$architecture" != amd64 ] || set -- "$@" mesa-vulkan-drivers
own_apt update
own_apt install --download-only --no-install-recommends -t "$suite" "$@"
rm -rf "$root"
for package in "$state"/archives/*.deb; do
    dpkg -x "$package" "$root"
done

# Rusticl looks for clang's headers here,
ln -s "$(cd "$root/usr/lib" && echo llvm-*)/lib" "$root/usr/lib/lib"
# and for libclc at a fixed path. One of the same length leads to the folder that on.sh opens.
LC_ALL=C sed -i 's|/usr/lib/clc/spirv|/dev/fd/9////spirv|g' "$root"/usr/lib/*/libRusticlOpenCL.so.1.*
