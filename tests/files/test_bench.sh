#!/bin/sh
# bench and tune, as a user runs them.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
export CLINEAR_CACHE_DIR="$PWD/cache"

succeeds bench --type q8_0 --shape 1x64x256 --json
for field in '{"device": "' '"type": "Q8_0", "m": 1, "n": 64, "k": 256, "kernel": "' '"us": ' \
    '"limit_us": ' '"error": '; do
    holds out "$field"
done

make_model model.gguf
succeeds bench model.gguf --type q8_0
holds out '1x96x256'
holds out '128x7x96'
holds out 'tokens/s decoding'
holds out "% of the weights' bytes"
holds out 'one expert from each stack'
holds out 'Left out for their type: 7 more'
! grep -q 'x100x256' out || fail 'the token embedding was taken for a layer'

refuses 1 'no whole number of Q4_K blocks of 256' bench --type q4_k --shape 1x8x100
refuses 1 'do not fit' bench --type f32 --shape 1x99999999x99999999
refuses 1 'no linear layer of that type' bench model.gguf --type mxfp4
refuses 1 'index order' bench --type q8_0 --shape 1x64x256 --kernel team --exact
refuses 2 'leave out --shape' bench model.gguf --shape 1x1x32

succeeds tune --type q8_0 --shape 1x64x256 --seconds 1
holds out 'Q8_0 1x64x256: '
holds out 'kept for later runs'

succeeds tune --work ramp --seconds 0.1 --json
holds out '{"work": "ramp F32 256x1x1", "kernel": "ramp:lanes='
