#!/bin/sh
# Usage: installed.sh SOURCE_DIR LIBDIR MAKE_MODEL DOCDIR
# `make installcheck`: the README's example builds against the installed library, and runs.
set -eu

source=$1
export PKG_CONFIG_PATH="$2/pkgconfig" LD_LIBRARY_PATH="$2${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CLINEAR_CACHE_DIR="$work" POCL_CACHE_DIR="$work"

# shellcheck disable=SC2016 # Markdown's backquotes
sed -n '/^```c$/,/^```$/{/```/!p;}' "$source/README.md" >"$work/layer.c"
cmp "$work/layer.c" "$source/docs/examples/layer.c"
"$3" "$work/model.gguf"
static=
[ -f "$2/libclinear.so" ] || static=--static
# shellcheck disable=SC2046 # lists of flags
${CC:-cc} "$work/layer.c" $(pkg-config $static --cflags --libs clinear) -o "$work/layer"
"$work/layer" "$work/model.gguf" blk.0.attn_q.weight | grep '^y\[0\] = -\{0,1\}[0-9]'

# No link in the installed manual is dead.
find "$4" -name '*.md' | while read -r page; do
    grep -o ']([^)#][^)#]*' "$page" | cut -c 3- | while read -r link; do
        ls "$(dirname "$page")/$link" >/dev/null
    done
done

[ -z "$static" ] || exit 0
# The library exports what its headers declare, and nothing else.
nm -D --defined-only "$2/libclinear.so" | sed -n 's/.* T \([a-z_]*\).*/\1/p' | sort >"$work/exported"
sed -n 's/^CLINEAR_API .*\(clinear_[a-z_]*\)(.*/\1/p' "$source"/include/*.h | sort | diff - "$work/exported"
