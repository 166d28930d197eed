# Prints a kernel's source, with each UNROLLED loop also in the form of a TIMES macro of prelude.cl.
# The preprocessor picks one form, so a compiler that unrolls by itself sees the file as it is.
#
# A loop is taken if it counts up over a span that is constant, which is known by having no small
# letter. Its body is known by its indentation.

function indentation(line) {
    return match(line, /[^ ]/) - 1
}

function close_loop() {
    printf "#if WRITTEN_OUT(%s)\n)\n#endif\n", turns[depth]
    depth--
    moved = 1
}

function open_loop(header, arguments,    most) {
    printf "#if !WRITTEN_OUT(%s)\n%s\n", turns[depth], header
    for (most = 1; most <= 128; most *= 2)
        printf "#elif %s <= %d\nTIMES(%d, %s, %s,\n", turns[depth], most, most, turns[depth], arguments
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

/^ *UNROLLED \([a-z_]+ [a-z_]+ = [^;]+; [a-z_]+ < [^;]+; [a-z_]+(\+\+| \+= [^;]+)\)( [{])?$/ {
    header = $0
    has_brace = sub(/ [{]$/, "", header)
    split(substr(header, 1, length(header) - 1), clause, /; /)
    step = sub(/.* \+= /, "", clause[3]) ? clause[3] : 1
    sub(/^[^=]*= /, "", clause[1])
    sub(/^[^<]*< /, "", clause[2])
    first = clause[1]
    span = index(clause[2], first " + ") == 1 ? substr(clause[2], length(first) + 4) : "(" clause[2] ") - (" first ")"
    if (span step !~ /[a-z]/) {
        depth++
        indent[depth] = indentation(header)
        braced[depth] = has_brace
        turns[depth] = "DIV_UP(" span ", " step ")"
        open_loop(header, substr($2, 2) ", " $3 ", " first ", " clause[2] ", " step)
        if (has_brace)
            put("{")
        next
    }
}

{ put($0) }

# The preprocessor may have skipped a #line.
/^#(elif|else|endif)/ && changed { moved = 1 }

/^ *}/ && depth && indentation($0) == indent[depth] { close_loop() }
