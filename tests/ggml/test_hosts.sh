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

for setting in CLINEAR_MEMORY_MIB=2G CLINEAR_NUMERICS=best CLINEAR_DISABLE=ROEP; do
    run 1 run -d 0 env "$setting" ./host "$GGML_LIB_DIR/libggml.so"
    holds err "${setting%=*}"
done

# declines RELEASE WORDS [FLAG]
declines() {
    compile -shared -fPIC -DRELEASE="\"$1\"" ${3:+"$3"} -o other.so
    run 0 run -d 0 env CLINEAR_REQUIRED=0 ./host ./other.so
    holds out 'score 0'
    run 1 run -d 0 ./host ./other.so
    holds err "$2"
}

declines 0.9.10 'but the program has 0.9.10: build it again'
declines 0.21.1-dirty 'but the program has 0.21.1-dirty'
declines 99.0.0 'but the program has 99.0.0'
declines 0.9.11 'between the releases 0.9.11 and 0.10.0' -DLATE

# Both ends of its own range pass that test, and fail the next.
range=$(declines 0.0.1 'is for ggml' && sed -n 's/.*is for ggml \([^,]*\),.*/\1/p' err)
declines "${range%% *}" 'lacks ggml_'
declines "${range##* }-dirty" 'lacks ggml_'

releases() {
    sh "$srcdir/src/ggml/host/releases.sh" "$1" >out 2>err
}
releases 0.12.0
holds out '0.10.0 0.21.0 0.3.23'
releases 1.2.3
grep -qx '1.2.3 1.2.3' out || fail 'an unknown release does not stand alone'
! releases 0.9.10 || fail 'an old release was taken'
holds err 'the oldest that the plug-in takes is 0.9.11'
