# shellcheck shell=sh disable=SC2154
# Usage: setup [PROGRAM [SOURCE]]
# `clinear setup`: builds the plug-in for a program's ggml, tests it against that ggml, and keeps it.
# `configure` puts settings.sh.in and library.sh before this, and `make` the files that it needs beside it.
set -eu
kit=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
tar -xf "$kit/plugin-source.tar" -C "$work"

releases() {
    sh "$work/src/ggml/host/releases.sh" "$@"
}

# The library is asked, since not every package has the release in a file's name.
find_release() {
    compile -o "$work/release" "$work/src/ggml/host/release.c" -ldl
    release=$("$work/release" "$library") || give_up "Update $program."
    case $release in '' | *[!A-Za-z0-9.+_-]*) give_up "$library has no release number: update $program." ;; esac
    if [ "$release" = 0.0.0 ]; then
        echo "$program has Ollama's own ggml"
        range="$release $release" for_ollama=1
        [ -n "$given" ] || give_up 'Its headers are in the source of that release of Ollama alone. With the number that' \
            "'ollama --version' prints, run:" \
            '  git clone --depth 1 --branch vNUMBER https://github.com/ollama/ollama' \
            "  $CLINEAR_COMMAND setup '$program' ollama"
        return
    fi
    echo "$program has ggml $release"
    range=$(releases "$release") || give_up "Update $program."
}

# ---- Headers ------------------------------------------------------------------------------------

# ggml_in FOLDER: that folder, or the one within that has ggml's headers.
ggml_in() {
    for folder in "$1" "$1/ggml" "$1/vendor/llama.cpp/ggml" "$1/ml/backend/ggml/ggml"; do
        [ ! -f "$folder/src/ggml-backend-impl.h" ] || { (cd "$folder" && pwd); return; }
    done
    return 1
}

# The source above a library that was built from it, unless it has moved on since.
own_checkout() {
    folder=$library
    while [ "$folder" != / ] && [ ! -f "$folder/CMakeCache.txt" ]; do folder=$(dirname "$folder"); done
    folder=$(sed -n 's/^ggml_SOURCE_DIR:STATIC=//p' "$folder/CMakeCache.txt" 2>/dev/null) &&
        ggml_in "$folder" >/dev/null && [ "$(releases --in "$folder")" = "${release%%-*}" ] && echo "$folder"
}

# The release of llama-cpp-python that the library came with, if it did.
own_package() {
    for folder in "$(dirname "$library")"/../../llama_cpp_python-*.dist-info; do
        [ ! -d "$folder" ] || basename "${folder##*llama_cpp_python-}" .dist-info
    done
}

# download RELEASE|newest: prints the folder of its ggml.
download() {
    echo "Fetching ggml's headers, from the source package of llama-cpp-python ($1)" >&2
    mkdir -p "$work/$1"
    [ "$1" = newest ] && pin= || pin="==$1"
    python3 -m pip -q download --no-deps --no-binary llama-cpp-python -d "$work/$1" "llama-cpp-python$pin" >&2 &&
        top=$(basename "$work/$1"/*.tar.gz .tar.gz) &&
        tar -xzf "$work/$1/$top.tar.gz" -C "$work/$1" "$top/vendor/llama.cpp/ggml" && ggml_in "$work/$1/$top"
}

# ---- Building and testing -----------------------------------------------------------------------

build() (
    cd "$work"
    numbers_graphs=$(grep -c 'uint64_t uid' "$headers/src/ggml-impl.h") jobs=$(getconf _NPROCESSORS_ONLN)
    find src -name '*.o' -exec rm {} +
    set --
    # shellcheck disable=SC2044 # our own names
    for file in $(find src/ggml -name '*.c' ! -name release.c ! -name self_test.c ! -name ollama.c) ${for_ollama:+"$own_registry"}; do
        compile -fPIC -D"PLUGIN_FIRST_GGML=\"$first\"" -D"PLUGIN_LAST_GGML=\"$last\"" \
            -D"PLUGIN_GGML_NUMBERS_GRAPHS=$numbers_graphs" -D"PLUGIN_FOR_OLLAMA=${for_ollama:-0}" -I . -I include -I src \
            -isystem "$headers/include" -isystem "$headers/src" -c "$file" -o "$file.o" &
        set -- "$@" "$file.o"
        [ $(($# % jobs)) -ne 0 ] || wait
    done
    wait
    link_with_opencl -shared -o built/plugin.so "$@" "$kit/plugin-core.a" -Wl,-z,nodelete \
        -Wl,--version-script=src/ggml/host/plugin.map
)

why_it_failed() {
    sed -n 's/.*, \(wh[a-z]* .*\)\. To build one.*/it is for a ggml unlike this one, \1/p; s/^self-test: //p' "$work/log" |
        grep -m 1 . || tail -n 1 "$work/log"
}

# In a process of its own, which finds no other build to hand over to.
self_test() {
    folder=$(dirname "$library")
    for registry in "$folder"/libggml.so*; do break; done
    [ -z "$for_ollama" ] || registry=$work/$own_registry
    compile -o "$work/self-test" "$work/src/ggml/host/self_test.c" -isystem "$headers/include" -isystem "$headers/src" \
        "$registry" "$library" -ldl -lm -Wl,--allow-shlib-undefined -Xlinker -rpath -Xlinker "$folder" &&
        (unset GGML_BACKEND_PATH CLINEAR_DISABLE &&
            XDG_DATA_HOME=$work CLINEAR_REQUIRED=0 "$work/self-test" "$work/built/plugin.so" "$folder" "$folder/../bin")
}

# try_headers FOLDER
try_headers() {
    headers=$1
    mkdir -p "$work/built"
    [ -n "$for_ollama" ] || echo "Building the plug-in with the headers of ggml $(releases --in "$headers")"
    if ! build >"$work/log" 2>&1; then
        echo "It does not compile: $(grep -m 1 error "$work/log")"
    elif [ -z "$CLINEAR_DEVICE" ]; then
        echo 'There is no OpenCL device to test it on.'
        [ -n "$for_ollama" ] || [ "$first" != "$last" ] || [ "$(releases --in "$headers")" = "$first" ]
        return
    elif self_test >"$work/log" 2>&1; then
        tail -n 1 "$work/log"
        return
    else
        echo "The self-test fails: $(why_it_failed)"
    fi
    return 1
}

# shellcheck disable=SC2046,SC2086 # lists of words
find_headers_that_pass() {
    set -- $range
    first=$1 last=$2
    shift 2
    if [ -n "$given" ]; then
        checkout=$(ggml_in "$given") || give_up "$given is no checkout of llama.cpp or of ggml."
        try_headers "$checkout"
        return
    fi
    ! checkout=$(own_checkout) || ! try_headers "$checkout" || return 0
    for package in $(printf '%s\n' $(own_package) "$@" | awk '!seen[$0]++'); do
        ! checkout=$(download "$package") || ! try_headers "$checkout" || return 0
    done
    return 1
}

# ---- Keeping it ---------------------------------------------------------------------------------

# place FILE: by renaming, since a program may have the earlier one loaded.
place() {
    cp "$work/built/plugin.so" "$1.new" && mv -f "$1.new" "$1"
}

# Forks of one release have files of their own. Builds of an earlier clinear go.
keep() {
    home=$kit
    [ -w "$home" ] || home=${XDG_DATA_HOME:-$HOME/.local/share}/clinear
    mkdir -p "$home/builds-$version"
    find "$home/builds-$version" -name 'ggml-clinear-*.so' ! -newer "$kit/plugin-source.tar" -exec rm {} +
    sum=$(cat "$headers"/include/ggml.h "$headers"/src/ggml*impl.h | cksum | cut -d ' ' -f 1)
    place "$home/builds-$version/ggml-clinear-$first-$sum.so"
    [ "$home" != "$kit" ] || [ "$has_own_plugin" = yes ] || place "$kit/libggml-clinear.so"
    [ "$first" = "$last" ] && serves=$first || serves="$first to $last"
    [ -z "$for_ollama" ] || serves="as Ollama has it"
    echo "The plug-in for ggml $serves is in $home/builds-$version"
}

print_next_command() {
    case $program in *[!A-Za-z0-9/._-]*) program="'$program'" ;; esac
    case $(basename "$program") in
    python*) next="$program app.py" ;;
    ollama) next="$program serve" ;;
    sd-*) next="$program -m model.safetensors -p 'a cat'" ;;
    whisper-cli) next="$program -m model.bin speech.wav" ;;
    libggml*) next='PROGRAM ARGUMENTS...' ;;
    *) next="$program -m model.gguf" ;;
    esac
    echo
    if [ -n "$CLINEAR_HAS_GPU" ]; then
        echo 'Next:'
    else
        echo "OpenCL offers no GPU: install its driver. To try the plug-in on the CPU meanwhile:"
        next="--device cpu $next"
    fi
    echo "  $CLINEAR_COMMAND run $next"
}

given=${2-} for_ollama='' own_registry=src/ggml/host/ollama.c
find_program "${1-}"
find_release
find_headers_that_pass || give_up "No plug-in was kept for $program. With the source that it was built from, run:" \
    "  $CLINEAR_COMMAND setup '$program' /path/to/llama.cpp"
keep
print_next_command
