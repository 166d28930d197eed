# CLINEAR_GGML: the optional llama.cpp plug-in. Its headers set HAVE_GGML_SOURCE and GGML_CFLAGS.
# Its tests also need a built ggml, which sets HAVE_GGML_LIBS and GGML_LIBS. If that is a llama.cpp,
# it sets HAVE_LLAMA and LLAMA_CFLAGS too.
AC_DEFUN([CLINEAR_GGML], [
AC_ARG_WITH([ggml-source],
  [AS_HELP_STRING([--with-ggml-source=DIR],
    [build the llama.cpp plug-in with the headers of this llama.cpp or ggml checkout (ggml 0.9.11 or later)])])
AC_ARG_WITH([ggml-lib],
  [AS_HELP_STRING([--with-ggml-lib=DIR], [test the plug-in with the libggml in this folder])])

AS_IF([test "${with_ggml_source:=no}" != no], [
  AC_MSG_CHECKING([for ggml's source])
  clinear_ggml=
  for clinear_dir in "$with_ggml_source" "$with_ggml_source/ggml"; do
    AS_IF([test -f "$clinear_dir/src/ggml-backend-impl.h"], [clinear_ggml=$clinear_dir])
  done
  AS_IF([test -z "$clinear_ggml"],
    [AC_MSG_ERROR([no ggml-backend-impl.h: give --with-ggml-source a llama.cpp or ggml checkout])])
  clinear_ggml_version=`$SHELL "$srcdir/src/ggml/host/releases.sh" --in "$clinear_ggml"`
  AS_CASE([$clinear_ggml_version], [*.*.*], [],
    [AC_MSG_ERROR([$clinear_ggml/CMakeLists.txt does not give ggml's version])])
  AC_MSG_RESULT([$clinear_ggml_version in $clinear_ggml])
  clinear_range=`$SHELL "$srcdir/src/ggml/host/releases.sh" $clinear_ggml_version 2>&1` ||
    AC_MSG_ERROR([$clinear_range])
  read clinear_first clinear_last clinear_package clinear_other <<END
$clinear_range
END
  AS_IF([test -n "$clinear_other"],
    [AC_MSG_WARN([clinear was not tested with ggml $clinear_first, so this plug-in serves no other])])
  clinear_numbers=`$GREP -c 'uint64_t uid' "$clinear_ggml/src/ggml-impl.h"`
  AS_IF([test $clinear_first = 0.9.11 && $GREP set_tensor_2d "$clinear_ggml/src/ggml-backend-impl.h" >/dev/null],
    [AC_MSG_ERROR([this ggml lies between the releases 0.9.11 and 0.10.0: use one of them, or a later one])])
  AC_DEFINE_UNQUOTED([PLUGIN_FIRST_GGML], ["$clinear_first"], [The oldest ggml that the plug-in serves.])
  AC_DEFINE_UNQUOTED([PLUGIN_LAST_GGML], ["$clinear_last"], [The newest.])
  AC_DEFINE_UNQUOTED([PLUGIN_GGML_NUMBERS_GRAPHS], [$clinear_numbers], [A graph keeps its number while it is reused.])
  GGML_CFLAGS="-isystem $clinear_ggml/include -isystem $clinear_ggml/src"])

AS_IF([test "${with_ggml_lib:=no}" != no], [
  AS_IF([test "$with_ggml_source" = no], [AC_MSG_ERROR([--with-ggml-lib needs --with-ggml-source])])
  AS_IF([test ! -f "$with_ggml_lib/libggml-base.so"],
    [AC_MSG_ERROR([no libggml-base.so in $with_ggml_lib])])
  clinear_dir=`cd "$with_ggml_lib" && pwd`
  GGML_LIBS="-L$clinear_dir -Wl,-rpath,$clinear_dir -lggml -lggml-base"
  AC_SUBST([GGML_LIB_DIR], [$clinear_dir])
  AC_SUBST([GGML_SOURCE_DIR], [`cd "$clinear_ggml" && pwd`])
  AS_IF([test -f "$clinear_dir/libllama.so" && test -f "$clinear_ggml/../include/llama.h"],
    [AC_SUBST([LLAMA_CFLAGS], ["-isystem $clinear_ggml/../include"])])])

AC_SEARCH_LIBS([dladdr], [dl])
AC_SUBST([GGML_CFLAGS])
AC_SUBST([GGML_LIBS])
AC_SUBST([has_own_plugin], [`test "$with_ggml_source" = no || echo yes`])
AM_CONDITIONAL([HAVE_GGML_SOURCE], [test "$with_ggml_source" != no])
AM_CONDITIONAL([HAVE_GGML_LIBS], [test "$with_ggml_lib" != no])
AM_CONDITIONAL([HAVE_LLAMA], [test -n "$LLAMA_CFLAGS"])
])
