#!/bin/sh
# Prints each file as a C initializer: {"folder", "name", "text"},
set -eu
for file; do
    name=${file##*/}
    text=$(awk -f src/unroll.awk "$file")
    printf '{"%s", "%s", "#line 1 \\"%s\\"\\n"\n' "${file%/*}" "${name%.*}" "$file"
    printf '%s\n' "$text" | sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/'
    echo '},'
done
