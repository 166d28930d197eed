#!/bin/sh
# Help, the version, and wrong usage.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"

succeeds --version
grep -q '^clinear [0-9][0-9.]*$' out || fail "no version"

succeeds --help
holds out CLINEAR_DEVICE
commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' out)
[ -n "$commands" ] || fail "the help lists no commands"
for command in $commands; do
    succeeds "$command" --help
    holds out "Usage: clinear $command"
    holds out --device
    awk 'length > 80 { exit 1 }' out || fail "the help of $command is too wide"
done

refuses 2 "no command given; see 'clinear --help'"
refuses 2 "unknown command 'aply'" aply
refuses 2 "unknown command 'a\x0ab'" "$(printf 'a\nb')"
refuses 2 "unknown option '--colour'; see 'clinear devices --help'" devices --colour
refuses 2 "unknown option '-z'" devices -zv
refuses 2 "--json takes no value" devices --json=yes
refuses 2 "--device needs a value" devices --device
refuses 2 "devices has no option --exact" devices --exact
refuses 2 "too many arguments" devices gpu
refuses 2 "too few arguments for 'clinear inspect MODEL.gguf'" inspect
refuses 2 "--input is missing" apply w.npy -o y.npy
refuses 2 "--output is missing" apply w.npy -x x.npy
refuses 2 "gelu_tanh or silu, not 'tanh'" apply w.npy -x x.npy -o y.npy --activation tanh
refuses 2 "Q8_0, Q4_0" bench --type q9_0
refuses 2 "not 'q8_k'" bench --type q8_k
for shape in '' 1x2 1x2x 1x2x3x4 0x1x1 -1x2x3 '1x2x3 ' 1x1x99999999999999999999; do
    refuses 2 "--shape takes three positive sizes" bench --shape "$shape"
done
for seconds in '' 0 -1 nan inf 3s; do
    refuses 2 "--seconds takes a positive number" tune --seconds "$seconds"
done
refuses 2 "argsort, accumulate, not 'conv'" tune --work conv
refuses 2 "leave out --work" tune model.gguf --work join
refuses 2 "only conv_2d takes" tune --work join --shape 1x1x1
refuses 2 "f16, bf16 or f32" tune --work conv_2d --type q8_0

set --
while [ $# -lt 64 ]; do
    set -- "$@" --shape=1x1x1
done
succeeds "$@" --help
refuses 2 "at most 64 times" "$@" --shape=1x1x1 --help

# Options may come first, and "--" ends them.
make_model ./-m.gguf
succeeds --json inspect -- -m.gguf
holds out '{"file": "-m.gguf"'

status=0
"$CLINEAR" --help >/dev/full 2>err || status=$?
[ "$status" -eq 1 ] || fail "a failed write to stdout gave exit status $status"
holds err "cannot write to standard output: No space left"
