#!/bin/sh
# The plug-in as a file: which programs it loads in, and which releases of ggml it declines.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
unset GGML_BACKEND_PATH CLINEAR_REQUIRED

# shellcheck disable=SC2086 # a command and its flags
compile() {
    $COMPILE "$srcdir/tests/ggml/host.c" "$@" -ldl
}

compile -o host
run 0 run -d 0 ./host "$GGML_LIB_DIR/libggml.so"
holds out CLINEAR0
! nm -D --undefined-only "$PLUGIN" | grep ggml || fail 'the plug-in leaves symbols of ggml undefined'

# A program that would not look for it. This one has no ggml at first, and so is stopped.
cp host sd-cli
run 1 run -d 0 ./sd-cli "$GGML_LIB_DIR/libggml.so"
holds err 'is linked in statically'
compile -o sd-cli -Wl,--no-as-needed "$GGML_LIB_DIR/libggml.so" -Wl,-rpath,"$GGML_LIB_DIR"
run 0 run -d 0 ./sd-cli "$GGML_LIB_DIR/libggml.so"
holds err 'CLINEAR0 is'

for setting in CLINEAR_MEMORY_MIB=2G CLINEAR_NUMERICS=best CLINEAR_DISABLE=ROEP; do
    run 1 run -d 0 env "$setting" ./host "$GGML_LIB_DIR/libggml.so"
    holds err "${setting%=*}"
done

# declines RELEASE WORDS
declines() {
    compile -shared -fPIC -DRELEASE="\"$1\"" -o other.so
    run 0 run -d 0 env CLINEAR_REQUIRED=0 ./host ./other.so
    holds out 'score 0'
    run 1 run -d 0 ./host ./other.so
    holds err "$2"
}

export XDG_DATA_HOME="$PWD/data"
declines 0.9.10 "no plug-in is built for this program's ggml 0.9.10. To build one"
holds err "clinear' setup '$(pwd -P)/other.so'"
declines 0.25.4-dirty 'ggml 0.25.4-dirty. To'
declines 99.0.0 'ggml 99.0.0. To'

releases() {
    sh "$srcdir/src/ggml/host/releases.sh" "$@" >out 2>err
}

# Both ends of its own range pass that test, and fail the next.
releases --in "$GGML_SOURCE_DIR"
releases "$(cat out)"
read -r first last _ <out
declines "$first" 'which lacks ggml_'
declines "$last-dirty" 'which lacks ggml_'

for row in '0.12.0 0.10.0 0.25.3 0.3.23' '0.26.1 0.26.1 0.26.1 0.3.38 0.3.23' '1.2.3-dirty 1.2.3 1.2.3 0.3.38 newest'; do
    releases "${row%% *}"
    [ "$(cat out)" = "${row#* }" ] || fail "${row%% *} has another row"
done
! releases 0.9.10 || fail 'an old release was taken'
holds err 'the oldest that the plug-in takes is 0.9.11'
