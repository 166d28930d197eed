bin_PROGRAMS = clinear
clinear_LDADD = libclinear.la $(OPENCL_LIBS) -lm
# Flags of its own give the command its own object for text.c, which the library hides.
clinear_CFLAGS = $(AM_CFLAGS)
clinear_SOURCES = \
	src/base/text.c \
	src/cli/apply.c \
	src/cli/arguments.c src/cli/arguments.h \
	src/cli/cli.h \
	src/cli/context.c \
	src/cli/devices.c \
	src/cli/failure.h \
	src/cli/help.c \
	src/cli/inspect.c \
	src/cli/layer.c src/cli/layer.h \
	src/cli/main.c \
	src/cli/npy.c src/cli/npy.h \
	src/cli/npy_header.c src/cli/npy_header.h \
	src/cli/output.c src/cli/output.h \
	src/cli/print.c src/cli/print.h \
	src/cli/syntax.c src/cli/syntax.h
