AC_PREREQ([2.69])
AC_INIT([clinear], [1.1.0])
AC_CONFIG_SRCDIR([include/clinear.h])
AC_CONFIG_AUX_DIR([.aux])
AC_CONFIG_MACRO_DIRS([m4])
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_SED
AM_PROG_AR
LT_INIT([pic-only win32-dll])
PKG_PROG_PKG_CONFIG

AM_CONDITIONAL([WINDOWS], [test "$host_os" = mingw32])

CLINEAR_OPENCL
CLINEAR_CHECK
CLINEAR_GGML

AC_CONFIG_FILES([Makefile clinear.pc:src/clinear.pc.in])
AM_COND_IF([WINDOWS], [],
  [AC_CONFIG_FILES([clinear-setup:src/ggml/host/settings.sh.in:src/ggml/host/library.sh:src/ggml/host/setup.sh])])
AC_OUTPUT
