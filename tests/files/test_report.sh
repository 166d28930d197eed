#!/bin/sh
# check --json, report, and the script that adopts a report.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
export CLINEAR_CACHE_DIR="$PWD/cache"

succeeds check --type f32 --json
holds out '"verdict": "PASS", "fault": null, "all": false, "graph": false, "formats": 1'

succeeds tune --type f32 --shape 1x64x256 --seconds 0.1 --json
holds out '{"work": "F32 1x64x256", "kernel": "'
cat >"$(echo cache/tuning-*.txt)" <<END
clinear-tuning 1
# a note on $PWD
F32 rounded 1x64x256 simple:lanes=1x1x1,slice=8
F32 rounded 1x64x512 simple:lanes=1x2x1,slice=4
F32/summed rounded 1x64x1024 team
F32/unfolded rounded 1x64x2048 tile
F32 fast 1x64x4096 team
F16 rounded 1x64x64 attend_split:lanes=1x1x32,each=2x2,fill=4
F32 fast 1x1x1 $PWD
END
run 0 report --type f32 --shape 1x64x256
holds out 'Wrote clinear-report.json'
for field in '"profile": {"class": "' '"verdict": "PASS"' '"limits": {"gflops": ' \
    '{"work": "F32 1x64x256", "kernel": "simple:lanes=1x1x1,slice=8", "us": ' \
    '{"operation": "attention", "type": "F16", "numerics": "rounded", "m": 1, "n": 64, "k": 64'; do
    holds clinear-report.json "$field"
done
! grep -wF -e "$PWD" -e "$(uname -n)" -e "$(id -un)" clinear-report.json || fail 'the report is not anonymous'

run 0 report --type q4_k --shape 1x8x100 --json
holds out 'no whole number of Q4_K blocks of 256'

make_model model.gguf
refuses 1 'is the model' report model.gguf -o ./model.gguf
refuses 1 'absent/report.json' report -o absent/report.json

command -v python3 >/dev/null || { echo 'Adopting a report needs Python.'; exit 77; }
mkdir -p tree/docs tree/src/kernels
cat "$srcdir/docs/devices.md" >tree/docs/devices.md
for kind in products graph; do : >"tree/src/kernels/reported_$kind.inc"; done
adopt() { python3 "$srcdir/tests/reports/adopt.py" "$1" tree >out 2>err; }
sed 's/"name": "[^"]*"/"name": "Odd \\"GPU\\" | 7"/' clinear-report.json >odd.json
for turn in first second; do adopt odd.json || fail "the $turn adoption failed"; done
[ "$(grep -c '^| Odd  GPU    7 | .* | PASS, in release' tree/docs/devices.md)" = 1 ] || fail 'not one row'
[ "$(grep -v '^{"team", .* .sums_batch = true,' tree/src/kernels/reported_products.inc)" = '{"simple:lanes=1x2x1,slice=4", ANY_DEVICE, TYPE(F32), .does = CLN_PRODUCT, .least_m = 1, .max_m = 1, .layouts = CLN_UNTRANSPOSED, .name = "Odd \042GPU\042 \174 7"},' ] ||
    fail 'not the one rule'
holds tree/src/kernels/reported_products.inc '.sums_batch = true'
holds tree/src/kernels/reported_graph.inc '.does = CLN_ATTENTION, .least_m = 1, .max_m = 1, .least_k = 64'
sed 's/"F16"/"F16), evil("/' odd.json >evil.json
! adopt evil.json || fail 'code was adopted'
