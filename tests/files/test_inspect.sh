#!/bin/sh
# clinear inspect, which needs no device.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"
export OCL_ICD_VENDORS="$PWD/no-drivers"

make_model m.gguf
succeeds inspect m.gguf
tr -s ' ' <out >table
holds table 'blk.0.attn_q.weight Q8_0 [96, 256] 25.5 KiB'
holds table 'blk.0.ffn_gate.weight Q8_K [33, 256] 9.4 KiB not supported'
holds table 'Q6_K 2 tensors 27.1 KiB'
holds table 'tokenizer.ggml.tokens 100 of string: "t0", "t1", "t2", "t3", ...'
holds table 'total 11 tensors'

succeeds inspect m.gguf --json
holds out '{"file": "m.gguf", "tensors": ['
holds out '{"name": "blk.0.ffn_down_exps.weight", "type": "Q8_0", "type_id": 8, "shape": [4, 7, 96], "count": 4, "n": 7, "k": 96, "bytes": 2856, "supported": true},'
holds out '], "metadata": ['
holds out '"t98", "t99"]}'
holds out '"bytes": 9636, "supported": false}'

# Names may hold anything: a terminal's controls, C1 controls, a direction override, broken UTF-8.
make_model odd.gguf "$(printf 'a\033[2J\nb\177')" "$(printf 'c\302\233\342\200\256\377\342\200')" \
    'quote"slash\%s' 'größe'
succeeds inspect odd.gguf
holds out 'a\x1b[2J\x0ab\x7f'
holds out 'c\xc2\x9b\xe2\x80\xae\xff\xe2\x80'
holds out 'größe'
succeeds inspect odd.gguf --json
holds out '"a\u001b[2J\u000ab\u007f"'
holds out '"c\u009b\u202e\ufffd\ufffd\ufffd"'
holds out '"quote\"slash\\%s"'
holds out '"größe"'

dd if=m.gguf of=cut.gguf bs=4096 count=1 2>/dev/null
refuses 1 'clinear: cut.gguf: the file is cut off' inspect cut.gguf --json
refuses 1 'clinear: \x1b.gguf: No such file' inspect "$(printf '\033.gguf')"
