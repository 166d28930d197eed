ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -I$(srcdir)/include -I$(srcdir)/src $(OPENCL_CFLAGS)
# Exact numerics round each product, in the CPU twins too: hence no contraction.
AM_CFLAGS = -std=c11 -pthread -ffp-contract=off -fvisibility=hidden -Wall -Wextra -Wconversion

include_HEADERS = include/clinear.h include/clinear_gguf.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = clinear.pc

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE quickstart src/system.sh
EXTRA_PROGRAMS =
TESTS =
check_LTLIBRARIES =
check_PROGRAMS =

include src/local.mk
include src/cli/local.mk
include src/ggml/local.mk
include src/windows/local.mk
include tests/local.mk
include docs/local.mk
