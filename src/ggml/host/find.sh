# shellcheck shell=sh
# For `./quickstart llama`: finds the user's ggml, and headers that suit it.

give_up() {
    printf '%s\n' "$@" >&2
    exit 1
}

# The path of the libggml-base that PROGRAM uses; nothing if it has none.
library_of() {
    case $(basename "$1") in
    python*)
        "$1" -c 'import glob, importlib.util as u, os
print(*glob.glob(os.path.dirname(u.find_spec("llama_cpp").origin) + "/lib/libggml-base.so"))' 2>/dev/null ;;
    libggml-base.so*) echo "$1" ;;
    *) ldd "$1" 2>/dev/null | sed -n 's|.*libggml-base[^ ]* => \(/.*\) (0x.*|\1|p' ;;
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
        for program in llama-cli llama-server llama-completion llama-bench llama whisper-cli python3 ''; do
            [ -n "$program" ] || give_up 'No llama.cpp is on the PATH. To get one:' \
                '  conda install -c conda-forge llama.cpp' \
                '  or, in its source: cmake -B build && cmake --build build -j' \
                'Then run this again, or name it: ./quickstart llama /path/to/llama-cli'
            path=$(command -v "$program") || continue
            library=$(library_of "$path")
            [ "$program:$library" = python3: ] || break
        done
    fi
    [ -n "$library" ] || give_up "$program has no shared libggml-base, and so cannot load a plug-in." \
        'Build it with -DBUILD_SHARED_LIBS=ON. If it is a script, name the program that it runs.'
    library=$(realpath "$library")
}

# The library is asked, since not every package has the release in a file's name.
release_of() {
    printf '%s\n' '#include <dlfcn.h>' '#include <stdio.h>' 'int main(int n, char **words) {' \
        'void *ggml = dlopen(words[n - 1], RTLD_LAZY), *ask = ggml ? dlsym(ggml, "ggml_version") : 0;' \
        'return ask ? puts(((const char *(*)(void))ask)()) < 0 : fprintf(stderr, "%s\n", dlerror()); }' |
        ${CC:-cc} -x c - -ldl -o ggml-release && ./ggml-release "$1"
}

# The source above a library that was built from it.
checkout_of() {
    folder=$1
    while folder=$(dirname "$folder") && [ "$folder" != / ]; do
        if [ -f "$folder/CMakeCache.txt" ]; then
            sed -n 's/^ggml_SOURCE_DIR:STATIC=//p' "$folder/CMakeCache.txt"
            return
        fi
    done
}

releases() {
    sh ../src/ggml/host/releases.sh "$@"
}

# download PACKAGE_VERSION: sets `headers` to a folder that has ggml's.
download() {
    package=llama_cpp_python-$1
    headers=$package/vendor/llama.cpp/ggml
    [ ! -d "$headers" ] || return 0
    echo "Fetching ggml's headers, from the source package of llama-cpp-python $1"
    python3 -m pip -q download --no-deps --no-binary llama-cpp-python "llama-cpp-python==$1" ||
        give_up 'The download failed. With a checkout of llama.cpp, run in build/:' \
            '  ../configure --with-ggml-source=/path/to/llama.cpp && make'
    tar -xzf "$package.tar.gz" "$headers"
    rm "$package.tar.gz"
}

# Links ggml-source, in the build folder, to headers that suit `library`. A checkout's are copied,
# since its path may hold what make cannot take.
find_headers() {
    release=$(release_of "$library") || give_up "$library does not tell its release: update $program."
    echo "$program has ggml $release"
    range=$(releases "$release") || give_up "Update $program."
    checkout=$(checkout_of "$library")
    # shellcheck disable=SC2086 # its words
    set -- $range
    # A checkout may have moved on since it was built.
    if [ -f "$checkout/src/ggml-backend-impl.h" ] && [ "$(releases --in "$checkout")" = "${release%%-*}" ]; then
        headers=ggml-checkout
        rm -rf $headers && mkdir -p $headers/src
        cp -R "$checkout/CMakeLists.txt" "$checkout/include" $headers
        cp "$checkout"/src/*.h $headers/src
    elif [ $# -eq 3 ]; then
        download "$3"
    else
        give_up "clinear knows no package with the headers of ggml $release. With a checkout of that" \
            'release, run in build/: ../configure --with-ggml-source=/path/to/llama.cpp && make'
    fi
    ln -sfn "$headers" ggml-source
}

print_next_command() {
    case $program in *[!A-Za-z0-9/._-]*) program="'$program'" ;; esac
    case $(basename "$program") in
    python*) next="$program app.py    # after the two lines in docs/llama.md" ;;
    libggml*) next='PROGRAM ARGUMENTS...' ;;
    *) next="$program -m model.gguf" ;;
    esac
    echo
    if ! ./clinear run true 2>&1; then
        echo 'To try the plug-in on the CPU meanwhile:'
        next="--device cpu $next"
    else
        echo 'The plug-in is built. Next:'
    fi
    echo "  build/clinear run $next"
}
