# shellcheck shell=sh
# Finds the user's program, and its ggml.

give_up() {
    printf '%s\n' "$@" >&2
    exit 1
}

# library_near PATH FOLDER...: the libggml-base in the first of those folders beside PATH that has one.
library_near() {
    beside=$(dirname "$(realpath "$1")")
    shift
    for folder; do
        for file in "$beside/$folder"/libggml-base.so*; do
            [ ! -f "$file" ] || { echo "$file"; return; }
        done
    done
}

# Not every ldd gives an address, and Termux's may give names alone.
library_linked_to() {
    needed=$(ldd "$1" 2>/dev/null) || true
    printf '%s\n' "$needed" | sed -n 's/ (0x[0-9a-f]*)$//; s|^[^/]*\(/.*/libggml-base\.so[.0-9]*\)$|\1|p' | grep -m 1 . ||
        case $needed in *libggml* | *libllama*) library_near "$1" . ../lib ;; esac
}

# The path of the libggml-base that PROGRAM uses; nothing if it has none.
library_of() {
    case $(basename "$1") in
    python*)
        "$1" -c 'import glob, importlib.util as u, os
print(*glob.glob(glob.escape(os.path.dirname(u.find_spec("llama_cpp").origin)) + "/lib/libggml-base.so"))' 2>/dev/null ;;
    libggml-base.so*) echo "$1" ;;
    ollama) library_near "$1" ../lib/ollama lib/ollama ;;
    *) library_linked_to "$1" ;;
    esac || true
}

# find_program [PROGRAM]: sets `program`, as the user would type it, and `library`.
find_program() {
    if [ -n "$1" ]; then
        program=$1
        path=$(command -v "$program") || path=$program
        [ -f "$path" ] || give_up "There is no program $program."
        library=$(library_of "$path")
    else
        for program in llama-cli llama-server llama-completion llama-bench llama whisper-cli sd-cli python3 ollama ''; do
            [ -n "$program" ] || give_up 'No llama.cpp is on the PATH. To get one:' \
                '  conda install -c conda-forge llama.cpp' \
                '  or, in its source: cmake -B build && cmake --build build -j' \
                'Then run this again, or add its path to the command.'
            path=$(command -v "$program") || continue
            library=$(library_of "$path")
            [ "$program:$library" = python3: ] || break
        done
    fi
    [ -n "$library" ] || give_up "$program has no shared libggml-base, and so cannot load a plug-in." \
        'Build it with -DBUILD_SHARED_LIBS=ON. If it is a script, name the program that it runs.'
    library=$(realpath "$library")
}
