#!/bin/sh
# Usage: ollama.sh CLINEAR OLLAMA MODEL.gguf
# Serves the model on loopback, with each of Ollama's two engines, on the CPU and through the plug-in.
# All layers must be on the device, and the texts must agree. Run `clinear setup` first.
set -eu
clinear=$1 ollama=$2 home=$(mktemp -d) server=
export OLLAMA_HOST=127.0.0.1:11499 OLLAMA_MODELS="$home/models" OLLAMA_NO_CLOUD=1
export XDG_CACHE_HOME="${XDG_CACHE_HOME:-$HOME/.cache}"
trap '[ -z "$server" ] || kill "$server"; rm -rf "$home"' EXIT
echo "FROM $(realpath "$3")" >"$home/Modelfile"

# answer NAME [COMMAND...]: leaves the text in NAME, and the server's log in NAME.log.
answer() {
    name=$home/$1
    shift
    HOME=$home "$@" "$ollama" serve >"$name.log" 2>&1 &
    server=$!
    until "$ollama" list >/dev/null 2>&1; do kill -0 "$server" && sleep 1; done
    "$ollama" create tried -f "$home/Modelfile" >/dev/null 2>&1
    curl -sS "http://$OLLAMA_HOST/api/generate" -d '{"model": "tried", "stream": false, "raw": true,
        "prompt": "A B C D E F G H I J", "options": {"temperature": 0, "num_predict": 8}}' |
        grep -o '"response":"[^"]*"' | tee "$name"
    kill "$server" && wait "$server"
    server=
}

for engine in 0 1; do
    export OLLAMA_NEW_ENGINE=$engine
    answer cpu
    answer device "$clinear" run
    if [ ! -s "$home/cpu" ] || ! cmp "$home/cpu" "$home/device" ||
        ! grep 'offloaded \([0-9]*\)/\1 layers' "$home/device.log" || ! grep -q 'library=CLINEAR' "$home/device.log"; then
        tail -n 30 "$home/device.log"
        exit 1
    fi
done
