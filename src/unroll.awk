# Prints a kernel's source, with each UNROLLED loop also in the form of a TIMES_ macro of prelude.cl.
# The preprocessor picks one form, so a compiler that unrolls by itself sees the file as it is.
#
# A loop is taken if it counts up between constants, which are known by having no small letter.
# Its body is known by its indentation.

function indentation(line) {
    return match(line, /[^ ]/) - 1
}

function close_loop() {
    printf "#if WRITTEN_OUT(%s)\n)\n#endif\n", range[depth]
    depth--
    moved = 1
}

function open_loop(header, type, counter,    most) {
    printf "#if !WRITTEN_OUT(%s)\n%s\n", range[depth], header
    for (most = 1; most <= 128; most *= 2)
        printf "#elif TURNS(%s) <= %d\nTIMES(%d, %s, %s, %s,\n", range[depth], most, most, type,
            counter, range[depth]
    print "#endif"
    moved = changed = 1
}

function put(line) {
    if (moved)
        print "#line " FNR
    moved = 0
    print line
}

# A body without braces ends before the next line that is no further in than its header.
/[^ ]/ {
    while (depth && indentation($0) <= indent[depth] && !braced[depth])
        close_loop()
}

depth && /(^| )(break|continue);/ {
    print FILENAME ":" FNR ": an UNROLLED loop must run to its end" | "cat >&2"
    exit 1
}

/^ *UNROLLED \([a-z_]+ [a-z_]+ = [^a-z;]+; [a-z_]+ < [^a-z;]+; [a-z_]+(\+\+| \+= [^a-z;]+)\)( [{])?$/ {
    header = $0
    depth++
    indent[depth] = indentation(header)
    braced[depth] = sub(/ [{]$/, "", header)
    split(substr(header, 1, length(header) - 1), clause, /; /)
    step = sub(/.* \+= /, "", clause[3]) ? clause[3] : 1
    sub(/^[^=]*= /, "", clause[1])
    sub(/^[^<]*< /, "", clause[2])
    range[depth] = clause[1] ", " clause[2] ", " step
    open_loop(header, substr($2, 2), $3)
    if (braced[depth])
        put("{")
    next
}

{ put($0) }

# The preprocessor may have skipped a #line.
/^#(elif|else|endif)/ && changed { moved = 1 }

/^ *}/ && depth && indentation($0) == indent[depth] { close_loop() }
