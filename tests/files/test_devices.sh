#!/bin/sh
# clinear devices. Needs a device.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"

succeeds devices
[ "$(grep -c '^[0-9]*: .* (default)$' out)" -eq 1 ] || fail "not one default device"
index=$(sed -n 's/^\([0-9]*\): .* (default)$/\1/p' out)

succeeds devices --json --device "$index"
holds out '{"devices": ['
grep '"default": true' out >chosen
holds chosen "{\"index\": $index, \"name\": \""
holds chosen '"unusable": null'
for key in vendor platform driver version kind compute_units memory_bytes max_allocation_bytes \
    local_memory_bytes max_group_size unified_memory has_f64; do
    holds chosen "\"$key\": "
done

# A selector that matches nothing fails, but the list that shows why is still printed.
run 1 devices --device no-such-device
holds err no-such-device
holds out "$index: "

mkdir no-drivers
export OCL_ICD_VENDORS="$PWD/no-drivers"
unset OCL_ICD_FILENAMES
refuses 1 OpenCL devices
