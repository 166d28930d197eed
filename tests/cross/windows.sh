#!/bin/sh
# Usage: windows.sh build|check SOURCE_DIR WORK_DIR [CONFIGURE_ARGUMENT]...
# Builds clinear with MinGW. `check` also runs its tests under Wine, whose OpenCL.dll passes calls on to
# this machine's drivers: those that need no fork, no shell of their own, and no test double for a driver.
set -eu
goal=$1 source=$(cd "$2" && pwd) host=x86_64-w64-mingw32
mkdir -p "$3/opencl" "$3/build"
cd "$3"
work=$PWD
shift 3

cp -RL /usr/include/CL opencl
{ printf 'LIBRARY OpenCL.dll\nEXPORTS\n' && grep -oh '^cl[A-Za-z0-9]*(' opencl/CL/cl.h | tr -d '(' | sort -u; } >opencl/names.def
$host-dlltool -d opencl/names.def -l opencl/libOpenCL.dll.a

build_check() {
    mkdir -p apt/lists/partial
    # shellcheck disable=SC2016 # the fields are apt's
    apt-get indextargets --format 'deb-src [trusted=yes] $(REPO_URI) $(RELEASE) main' 'Label: Debian' | head -n 1 >apt/sources.list
    for action in update 'source --download-only check'; do
        # shellcheck disable=SC2086 # its words
        apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::Etc::SourceList="$work/apt/sources.list" \
            -o Dir::Etc::SourceParts=- -o Dir::State::Lists="$work/apt/lists" -o Dir::Cache="$work/apt" $action
    done
    mkdir -p check-source
    tar -xf check_*.orig.tar.* -C check-source --strip-components=1
    cmake -S check-source -B check-build -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=$host-gcc -DBUILD_TESTING=OFF \
        -DCMAKE_INSTALL_PREFIX="$work/check" >check.log 2>&1
    make -C check-build -j "$(nproc)" install >>check.log 2>&1
}

if [ "$goal" = check ]; then
    [ -d check ] || build_check
    set -- --disable-shared CFLAGS=-O1 CHECK_CFLAGS="-I$work/check/include -Wno-format" CHECK_LIBS="$work/check/lib/libcheck.a" "$@"
else
    set -- --disable-tests --disable-static CFLAGS='-O0 -Werror' "$@"
fi
cd build
"$source/configure" --quiet --host=$host PKG_CONFIG="$(command -v pkg-config)" \
    --with-opencl-include="$work/opencl" --with-opencl-lib="$work/opencl" "$@" 2>&1 | sed '/not prefixed/d'
make -s V=1 LIBTOOLFLAGS=--silent -j "$(nproc)"
[ "$goal" = check ] || exit 0

programs=$(cd "$source" && printf '%s\n' tests/kernels/test_*.c tests/interface/test_*.c \
    tests/files/test_decode.c tests/files/test_fit.c tests/files/test_gguf.c |
    sed '/test_table/d; s/\.c$/.exe/' | paste -s -d ' ')
scripts=$(printf 'tests/files/test_%s.sh ' bench devices paths usage)
for program in clinear tests/files/make_model; do
    printf '#!/bin/sh\nexec wine "%s" "$@"\n' "$PWD/$program.exe" >$program
    chmod +x $program
done
export WINEPREFIX="$work/wine" WINEPATH=/usr/$host/lib WINEDEBUG=-all LC_ALL=C.UTF-8
wineboot --init 2>/dev/null
make -s V=1 LIBTOOLFLAGS=--silent -j "$(nproc)" check LOG_COMPILER=wine TESTS="$programs $scripts" \
    check_PROGRAMS="$programs tests/files/make_model.exe" check_LTLIBRARIES='tests/libsupport.la tests/files/libfiles.la'
./clinear check
