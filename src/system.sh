# shellcheck shell=sh
# What quickstart knows of systems: their packages, and where vendors leave their drivers.
# Tests put a mock system under $CLINEAR_ROOT.
root=${CLINEAR_ROOT-}

# Termux has apt-get too.
kind_of_system() {
    case ${PREFIX-} in */com.termux/*) echo termux && return ;; esac
    if [ -f "$root/etc/debian_version" ]; then echo debian; else echo other; fi
}

# packages_for NEED
packages_for() {
    case $(kind_of_system):$1 in
    debian:base) echo gcc libc6-dev make pkg-config ocl-icd-opencl-dev opencl-c-headers pocl-opencl-icd ;;
    debian:pip) echo python3-pip ;;
    termux:base) echo clang binutils make pkg-config ocl-icd opencl-headers ;;
    termux:pip) echo python-pip ;;
    *:autotools) echo autoconf automake libtool ;;
    *:check) echo check ;;
    esac
}

list_needs() {
    cat <<'END'
This is not Debian, Ubuntu or Termux, so nothing is installed for you. clinear needs:
  a C11 compiler, make and pkg-config
  the OpenCL headers and ICD loader, and a driver: your GPU's, or PoCL for the CPU
  autoconf, automake and libtool, to build from git
  Check, for the tests
  Python with pip, for the headers of a packaged llama.cpp
END
}

as_root() {
    [ "$(id -u)" -eq 0 ] || [ "$(kind_of_system)" = termux ] || echo 'sudo '
}

# install_missing [autotools] [check] [pip]
install_missing() {
    [ "$(kind_of_system)" != other ] || { list_needs; return; }
    missing=
    for package in $(for need in base "$@"; do packages_for "$need"; done); do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    [ -n "$missing" ] || return 0
    echo "Installing:$missing"
    $(as_root) apt-get -qq update
    # shellcheck disable=SC2086 # a list of names
    $(as_root) env DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends $missing
}

# install_command BUILD_FOLDER
install_command() {
    if [ -n "${PREFIX-}" ] && { [ -w "$PREFIX" ] || [ -w "$(dirname "$PREFIX")" ]; }; then
        echo "make -C $1 install"
    else
        echo "$(as_root)make -C $1 install && $(as_root)ldconfig"
    fi
}

has_registered_gpu() {
    for file in "$root"/etc/OpenCL/vendors/*.icd "${PREFIX:-$root}"/etc/OpenCL/vendors/*.icd; do
        [ ! -f "$file" ] || grep -q -i -e pocl -e mesa -e rusticl "$file" || return 0
    done
    return 1
}

# A vendor's library that no .icd file names. Mesa's are installed on many boards that they do not drive.
vendors_driver() {
    ! has_registered_gpu || return 1
    [ "$(getconf LONG_BIT)" = 64 ] && lib=lib64 || lib=lib
    for file in "$root"/vendor/$lib/libOpenCL.so "$root"/system/vendor/$lib/libOpenCL.so \
        "$root"/vendor/$lib/egl/libGLES_mali.so "$root"/vendor/$lib/libPVROCL.so \
        "$root"/usr/lib/libmali.so* "$root"/usr/lib/*/libmali.so* "$root"/usr/lib/*/mali*/libmali.so*; do
        ! grep -q clCreateSubDevices "$file" 2>/dev/null || { echo "$file"; return; }
    done
    return 1
}
