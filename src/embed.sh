#!/bin/sh
# Prints each file as a C initializer: {"folder", "name", "text"},
set -eu
for file; do
    name=${file##*/}
    printf '{"%s", "%s", "#line 1 \\"%s\\"\\n"\n' "${file%/*}" "${name%.*}" "$file"
    sed 's/[\\"?]/\\&/g; s/.*/"&\\n"/' "$file"
    echo '},'
done
