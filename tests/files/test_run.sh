#!/bin/sh
# clinear run, with a file that stands for the plug-in.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
unset GGML_BACKEND_PATH LLAMA_ARG_DEVICE LLAMA_ARG_FIT_TARGET LLAMA_ARG_RPC CLINEAR_DEVICE CLINEAR_MEMORY_MIB CLINEAR_REQUIRED
export XDG_DATA_HOME="$PWD/data"

# An installed tree that has moved. The shared library stays where it was built.
built=$(dirname "$CLINEAR")
mkdir -p bin lib/clinear
cp "$built/.libs/clinear" bin 2>/dev/null || cp "$CLINEAR" bin
export CLINEAR="$PWD/bin/clinear" LD_LIBRARY_PATH="$built/.libs${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
[ -e "${plugindir:?}/libggml-clinear.so" ] || refuses 1 "run 'clinear setup'" run -d 0 true
: >lib/clinear/libggml-clinear.so

# All that follows the program is its own, and it takes clinear's place.
# shellcheck disable=SC2016 # for the inner shell
run 7 run --device 0 sh -c 'echo "$@" parent=$PPID; env; exit 7' sh --help -d -- --json
holds out "--help -d -- --json parent=$$"
holds out "GGML_BACKEND_PATH=$(pwd -P)/lib/clinear/libggml-clinear.so"
holds out CLINEAR_DEVICE=0
holds out CLINEAR_REQUIRED=1
holds out LLAMA_ARG_DEVICE=CLINEAR0
grep -Eq '^LLAMA_ARG_FIT_TARGET=(6[4-9]|[7-9][0-9]|[0-9]{3}|10[012][0-9])$' out || fail 'no margin'
run 0 -v run -d 0 -- true
holds err LLAMA_ARG_DEVICE=CLINEAR0

(
    export CLINEAR_DEVICE=0 CLINEAR_MEMORY_MIB=900
    succeeds run env
    grep -qx LLAMA_ARG_FIT_TARGET=64 out || fail 'a small card has a large margin'
    succeeds run sh -c env sh --rpc host -fitt 5
    ! grep -q LLAMA_ARG_ out || fail "the program's own options were not left alone"

    export LLAMA_ARG_DEVICE=Vulkan0 LLAMA_ARG_FIT_TARGET=3 GGML_BACKEND_PATH=other.so
    run 0 run env
    for setting in LLAMA_ARG_DEVICE=Vulkan0 LLAMA_ARG_FIT_TARGET=3 GGML_BACKEND_PATH=other.so; do
        holds out $setting
    done
    holds err 'GGML_BACKEND_PATH names other.so'
    export GGML_BACKEND_PATH=gone/libggml-clinear.so
    refuses 1 'No such file' run env
)

if "$CLINEAR" devices --device gpu >/dev/null 2>&1; then
    succeeds run true
else
    refuses 1 'OpenCL offers no GPU: install its driver' run echo ran
fi
refuses 1 'no such device' run -d 'no such device' echo ran
refuses 1 'cannot run no-such-program: No such file' run -d 0 no-such-program
refuses 2 'too few arguments' run

command -v python3 >/dev/null || { echo "The test of Python's hook needs Python."; exit 77; }
cp -R "$built/clinear-python" lib/clinear
mkdir -p site/llama_cpp
echo 'print("the earlier sitecustomize")' >site/sitecustomize.py
cat >site/llama_cpp/__init__.py <<'END'
class llama_cpp:
    class _lib:
        def ggml_backend_load_all():
            print("loads")
class Llama:
    def __init__(self, *, n_gpu_layers=0):
        print("layers", n_gpu_layers)
END
PYTHONPATH=site succeeds run -d 0 python3 -c 'from llama_cpp import Llama; Llama(); Llama(n_gpu_layers=3)'
[ "$(paste -s -d , out)" = 'the earlier sitecustomize,loads,layers -1,layers 3' ] || fail 'the hook has not run'
