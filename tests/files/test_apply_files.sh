#!/bin/sh
# clinear apply: what it refuses, and where its output goes. Needs a device.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"

# zeros PATH SHAPE COUNT: an f32 array.
zeros() {
    printf '\223NUMPY\001\000\166\000%-117s\n' \
        "{'descr': '<f4', 'fortran_order': False, 'shape': ($2), }"
    dd if=/dev/zero bs=4 count="$3" 2>/dev/null
} >"$1"

# fails WORDS ARGUMENT...: and leaves the earlier output, alone in its folder.
fails() {
    words=$1
    shift
    refuses 1 "$words" apply -o result/y.npy "$@"
    [ "$(ls -A result) $(cat result/y.npy)" = "y.npy earlier" ] || fail "the output was touched"
}

layer=blk.0.attn_q.weight
make_model m.gguf
zeros x.npy '2, 256' 512
zeros turned.npy '256, 2' 512
zeros short.npy '95,' 95
zeros expected.npy '2, 96' 192
mkdir result
echo earlier >result/y.npy

fails "x is 95 wide, but the weights take 256" m.gguf $layer -x short.npy
fails "is x transposed?" m.gguf $layer -x turned.npy
fails "the bias is [95], but the weights need [96]" m.gguf $layer -x x.npy --bias short.npy
fails "did you mean '$layer'" m.gguf blk.0.attn_q -x x.npy
fails "type Q8_K, which is not supported" m.gguf blk.0.ffn_gate.weight -x x.npy
fails "no stack of experts" m.gguf "${layer}[0]" -x x.npy
fails "no expert 4" m.gguf 'blk.0.ffn_down_exps.weight[4]' -x x.npy
fails "needs a tensor's name" m.gguf -x x.npy
fails "has no named tensors" x.npy $layer -x x.npy
fails "must be a matrix" short.npy -x short.npy
fails "absent.npy: No such file" m.gguf $layer -x absent.npy
fails no-such-device m.gguf $layer -x x.npy --device no-such-device
fails no-such-kernel m.gguf $layer -x x.npy --kernel no-such-kernel
zeros endless.npy '4000000000, 0' 0
fails "does not fit in memory" endless.npy -x endless.npy

set -- apply m.gguf $layer --exact
refuses 1 "cannot write absent/y.npy" "$@" -x x.npy -o absent/y.npy

# The weights' file is never the output, under any name.
zeros w.npy '96, 256' 24576
cp m.gguf kept.gguf
ln m.gguf hard
ln -s m.gguf soft
for name in m.gguf ./result/../m.gguf hard soft; do
    refuses 1 'holds the weights' "$@" -x x.npy -o $name
done
refuses 1 'holds the weights' apply w.npy -x x.npy -o w.npy
! "$CLINEAR" "$@" -x x.npy -o /dev/stdout >>m.gguf 2>err || fail 'the result was appended to the model'
cmp m.gguf kept.gguf
cp m.gguf m-00001-of-00002.gguf
cp m.gguf m-00002-of-00002.gguf
refuses 1 'holds the weights' apply m-00001-of-00002.gguf $layer -x x.npy -o m-00002-of-00002.gguf

# Standard output as a file, as a file that is appended to, and as a pipe.
ln -s /dev/fd/1 stdout
succeeds "$@" -x x.npy -o stdout
cmp out expected.npy
"$CLINEAR" "$@" -x x.npy -o stdout >>out
cat expected.npy expected.npy | cmp - out
dd if=x.npy 2>/dev/null | "$CLINEAR" "$@" -x /dev/stdin -o stdout | cmp - expected.npy
[ -L stdout ] || fail "the link was replaced"

run 0 "$@" -x x.npy -o result/y.npy --verbose
holds err 'clinear: '
cmp result/y.npy expected.npy
