#!/bin/sh
# Paths with spaces and letters beyond ASCII, which Windows keeps otherwise than the C library does.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"

place='Mes modèles 模型'
mkdir "$place"
make_model model.gguf
mv model.gguf "$place/größer.gguf"
export CLINEAR_CACHE_DIR="$place/new кэш/clinear"

succeeds inspect "$place/größer.gguf"
holds out blk.0.attn_q.weight
refuses 1 "$place/absent é.gguf" inspect "$place/absent é.gguf"

succeeds tune --type f32 --shape 1x8x32 --seconds 0.1
cat "$CLINEAR_CACHE_DIR"/tuning-*.txt >tuning
holds tuning 'F32 fast 1x8x32 '
run 0 bench --type f32 --shape 1x8x32 --verbose
holds err 'loaded F32'

echo earlier >"$place/отчёт.json"
succeeds report --type f32 --shape 1x8x32 -o "$place/отчёт.json"
holds out "Wrote $place/отчёт.json"
holds "$place/отчёт.json" '"verdict": "PASS"'
refuses 1 'is the model' report "$place/größer.gguf" -o "$place/../$place/größer.gguf"
