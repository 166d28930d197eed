#!/bin/sh
# clinear setup, for a release that it has never seen, and with headers that do not suit.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
unset GGML_BACKEND_PATH CLINEAR_REQUIRED
export XDG_DATA_HOME="$PWD/data" CLINEAR_DEVICE="${CLINEAR_DEVICE:-0}"

# An installation, whose compiler is in a hurry.
built=$(dirname "$CLINEAR")
mkdir -p bin lib/clinear
cp "$CLINEAR" bin
cp -p "$built/plugin-core.a" "$built/plugin-source.tar" "$PLUGIN" lib/clinear
sed 's/ -w "[$]@/ -O0 -g0&/' "$built/clinear-setup" >lib/clinear/clinear-setup
export CLINEAR="$PWD/bin/clinear"

# The same ggml under another number, which comes first where it is looked for.
mkdir -p 'new release'
cp -L "$GGML_LIB_DIR"/libggml.so "$GGML_LIB_DIR"/libggml*.so.? 'new release'
release=$(sh "$srcdir/src/ggml/host/releases.sh" --in "$GGML_SOURCE_DIR")
base=$(echo 'new release'/libggml-base.so.?)
LC_ALL=C sed -i "s/$release\x00/7${release#?}\x00/" "$base"
# shellcheck disable=SC2086 # a command and its flags
$COMPILE "$srcdir/tests/ggml/host.c" -o host -ldl
anew() { LD_LIBRARY_PATH="$PWD/new release" "$@"; }

anew run 1 run ./host 'new release/libggml.so'
holds err "'clinear' setup '$(pwd -P)/$base'"

mkdir -p changed/src
cp -R "$GGML_SOURCE_DIR/include" "$GGML_SOURCE_DIR/CMakeLists.txt" changed
cp "$GGML_SOURCE_DIR"/src/*.h changed/src
sed -i 's/^ *int32_t flags;/& int64_t novel[2];/' changed/include/ggml.h
anew run 1 setup "$base" changed
holds out 'whose ggml_tensor is changed'
holds err '/path/to/llama.cpp'
[ ! -e "$(echo lib/clinear/builds-*)" ] || fail 'a plug-in that fails was kept'

anew succeeds setup "$base" "$GGML_SOURCE_DIR"
holds out 'The self-test passes'
holds out "The plug-in for ggml 7${release#?} is in"
anew run 0 run ./host 'new release/libggml.so'
holds out CLINEAR
run 0 run ./host "$GGML_LIB_DIR/libggml.so"
holds out CLINEAR

# A build of the user's own serves too, and only its release.
mkdir -p data/clinear
mv lib/clinear/builds-* data/clinear
rm lib/clinear/libggml-clinear.so
if [ ! -e "${plugindir:?}/libggml-clinear.so" ]; then
    anew run 0 run ./host 'new release/libggml.so'
    run 1 run ./host "$GGML_LIB_DIR/libggml.so"
    holds err "no plug-in is built for this program's ggml $release"
fi
