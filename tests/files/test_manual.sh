#!/bin/sh
# The manual names every function, command, option and variable.
# shellcheck source=tests/files/commands.sh
. "${srcdir:?}/tests/files/commands.sh"

cat "$srcdir"/docs/*.md >manual
sed 's/\\//g' "$srcdir/docs/clinear.1" >page
succeeds --help
commands=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' out)
for command in $commands; do
    holds manual "clinear $command"
    holds page "clinear $command"
    "$CLINEAR" "$command" --help | grep -o -e ' --[a-z]*' | cut -c 2-
done >options
grep -oh '"CLINEAR_[A-Z_]*"' "$srcdir"/src/ggml/*.c | tr -d '"' >variables
sed -n 's/^ *\(clinear_[a-z_]*\);/\1/p' "$srcdir/src/clinear.map" >functions
for list in options variables functions; do
    [ -s $list ] || fail "found no $list"
done
cat options variables | while read -r name; do holds page "$name"; done
cat variables functions | while read -r name; do grep -qw "$name" manual || fail "no page has $name"; done
