#!/bin/sh
# Usage: releases.sh RELEASE
# Prints the first and the last release of ggml that one build of the plug-in serves along with
# RELEASE, and then the releases of llama-cpp-python whose source packages may have headers for it.
# A release that is not listed stands alone, with its neighbours' packages. One before the first fails.
#
# Usage: releases.sh --in CHECKOUT
# Prints the release of that checkout of ggml.
if [ "$1" = --in ]; then
    sed -n 's/^set(GGML_VERSION_[A-Z]* \([0-9]*\)).*/\1/p' "$2/CMakeLists.txt" | paste -s -d . -
    exit
fi
awk -v release="${1%%[!0-9.]*}" '
function number(text, parts) {
    split(text, parts, ".")
    return (parts[1] * 1000 + parts[2]) * 1000 + parts[3]
}
NR == 1 && number(release) < number($1) {
    print "ggml " release " is too old: the oldest that the plug-in takes is " $1 | "cat >&2"
    too_old = 1
}
number(release) >= number($1) && number(release) <= number($2) { found = $0 }
number(release) > number($2) { below = $3 }
number(release) < number($1) && !above { above = $3 }
END {
    if (too_old)
        exit 1
    print (found ? found : release " " release " " (above ? above " " below : below " newest"))
}' <<'END'
0.9.11 0.9.11 0.3.20
0.10.0 0.25.3 0.3.23
1.0.0 1.0.0 0.3.38
END
