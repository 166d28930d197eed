#!/bin/sh
# advise, with a stand-in for llama-bench that has the speeds which it is told to have.
# tests/peers/advice.sh holds it against real runs.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
export CLINEAR_CACHE_DIR="$PWD/cache" GGML_BACKEND_PATH=libggml-clinear.so

mkdir llama
cat >llama/llama-bench <<'END'
#!/bin/sh
echo "$*" >>calls
case "$*" in
*'-dev none'*) speeds=$CPU ;;
*'-ngl 0'*) speeds=$PROMPTS ;;
*) speeds=$DEVICE ;;
esac
[ "$speeds" != fails ] || { printf 'clinear: it is lost\033[2J\nmain: error\n' >&2; exit 1; }
echo "{\"model_filename\": \"\\\"avg_ts\\\": 1\", \"n_prompt\": 32, \"n_gen\": 0, \"avg_ts\": ${speeds%,*}}"
echo "{\"n_prompt\": 0, \"n_gen\": 4, \"avg_ts\": ${speeds#*,}}"
END
printf '#!/bin/sh\nprintf "<%%s>" "$@"\n' >llama/llama-cli
chmod +x llama/*
model="it's \$(a) model$(printf '\033').gguf"
make_model "$model"

# advises WAY CPU DEVICE PROMPTS [ARGUMENT]...: each speed is PROMPT,GENERATING.
advises() {
    way=$1
    export CPU="$2" DEVICE="$3" PROMPTS="$4"
    shift 4
    : >calls
    succeeds advise "$model" --llama llama --json "$@"
    holds out "{\"advice\": \"$way\""
    succeeds advise "$model" --llama llama/llama-cli "$@"
}

advises device 10,5 100,6 fails
holds out 'The device reads a prompt 10.00 times as fast.'
holds out 'llama/llama-cli -m '
holds out ' -c 4096 -ngl 999 --poll 0'
holds calls '-p 32 -n 4 -dev none'
holds calls '-p 512 -n 32 -dev CLINEAR'
advises prompts 10,5 100,1 80,5
holds out 'The CPU generates 5.00 times as fast.'
holds out ' -ngl 0'
advises cpu 10,5 11,1 10.1,5
advises cpu 10,5 fails fails --context 777
holds out 'llama-bench has failed: clinear: it is lost\x1b'
[ "$(sh -c "$(tail -n 1 out)")" = "<-m><$model><-c><777><-dev><none>" ] || fail 'the command is not quoted'
! grep -q "$(printf '\033')" out || fail 'a control character is printed'

CLINEAR_MEMORY_MIB=1 advises prompts 10,5 fails 80,5
holds out 'no layer fits'

CPU=fails refuses 1 'llama-bench has failed' advise "$model" --llama llama
refuses 1 'cannot run elsewhere/llama-bench' advise "$model" --llama elsewhere/
refuses 2 'a number of tokens' advise "$model" --context 0

if ! command -v llama-bench >/dev/null; then
    make_model small.gguf output.weight
    succeeds advise small.gguf
    holds out 'there is no llama-bench on the PATH'
    holds out 'estimated from its kernels'
    holds out 'at a guess'
fi

head -c 2000 "$model" >short.gguf
for command in advise tune report; do
    refuses 1 'absent.gguf' "$command" absent.gguf
    refuses 1 'short.gguf' "$command" short.gguf
done
[ ! -e clinear-report.json ] || fail 'a report was written'
