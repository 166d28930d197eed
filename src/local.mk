# The command, the plug-in and the tests link libcore.la to reach what the installed library hides.
noinst_LTLIBRARIES = src/libcore.la
src_libcore_la_LIBADD = $(OPENCL_LIBS) -lm
src_libcore_la_SOURCES = \
	src/base/descriptor.c src/base/descriptor.h \
	src/base/error.c src/base/error.h \
	src/base/host.h \
	src/base/log.c src/base/log.h \
	src/base/mapped.h \
	src/base/sizes.h \
	src/base/spawn.h \
	src/base/store.c src/base/store.h \
	src/base/text.c src/base/text.h \
	src/cases/attention.c \
	src/cases/case.c src/cases/case.h \
	src/cases/copies.c \
	src/cases/formulas.c \
	src/cases/graph_cases.c src/cases/graph_cases.h \
	src/cases/heads.c src/cases/heads.h \
	src/cases/hybrids.c \
	src/cases/images.c src/cases/images.h \
	src/cases/lifesize.c \
	src/cases/rows.c \
	src/cases/terms.c src/cases/terms.h \
	src/cases/usual.c src/cases/usual.h \
	src/cases/vetting.c src/cases/vetting.h \
	src/device/attempts.c src/device/attempts.h \
	src/device/binaries.c src/device/binaries.h \
	src/device/build.c src/device/build.h \
	src/device/builders.c src/device/builders.h \
	src/device/commands.c src/device/commands.h \
	src/device/device.c src/device/device.h \
	src/device/discovery.c \
	src/device/driver.c src/device/driver.h \
	src/device/profile.c src/device/profile.h \
	src/device/programs.c src/device/programs.h \
	src/device/properties.c src/device/properties.h \
	src/device/quirks.c src/device/quirks.h \
	src/device/verdicts.c src/device/verdicts.h \
	src/format/codebooks.c src/format/codebooks.h src/format/codebooks.inc \
	src/format/format.c src/format/format.h \
	src/format/random.c src/format/random.h \
	src/format/reference.c \
	src/format/twins.c src/format/twins.h \
	src/kernels/attention.c src/kernels/attention.h \
	src/kernels/choice.c src/kernels/choice.h \
	src/kernels/dispatch.c src/kernels/dispatch.h \
	src/kernels/fitted.inc \
	src/kernels/formula.c src/kernels/formula.h \
	src/kernels/graph.c src/kernels/graph.h \
	src/kernels/graph_rules.inc \
	src/kernels/kernel.h \
	src/kernels/mobile_rules.inc \
	src/kernels/names.c \
	src/kernels/numerics.c src/kernels/numerics.h \
	src/kernels/operators.c src/kernels/operators.h \
	src/kernels/preferences.c src/kernels/preferences.h \
	src/kernels/primitives.c src/kernels/primitives.h \
	src/kernels/reported_graph.inc src/kernels/reported_products.inc \
	src/kernels/rounding.c src/kernels/rounding.h \
	src/kernels/rules.c src/kernels/rules.h \
	src/kernels/strategies.c \
	src/kernels/text.c src/kernels/text.h \
	src/kernels/tuning.c src/kernels/tuning.h \
	src/kernels/window.h \
	src/op/apply.c \
	src/op/blas.c \
	src/op/books.c src/op/books.h \
	src/op/context.c src/op/context.h \
	src/op/custom.c \
	src/op/launch.c src/op/launch.h \
	src/op/operand.c src/op/operand.h \
	src/op/overlap.c src/op/overlap.h \
	src/op/paces.c src/op/paces.h \
	src/op/packing.c src/op/packing.h \
	src/op/plan.c src/op/plan.h \
	src/op/planner.c src/op/planner.h \
	src/op/probes.c src/op/probes.h \
	src/op/problem.c src/op/problem.h \
	src/op/product_case.c src/op/product_case.h \
	src/op/route.c src/op/route.h \
	src/op/source.c src/op/source.h \
	src/op/weights.c src/op/weights.h

lib_LTLIBRARIES = libclinear.la
libclinear_la_SOURCES =
libclinear_la_LIBADD = src/libcore.la
libclinear_la_LDFLAGS = -version-info 2:0:1 -no-undefined \
	-Wl,--version-script=$(srcdir)/src/clinear.map
EXTRA_libclinear_la_DEPENDENCIES = src/clinear.map
EXTRA_DIST += src/clinear.map src/format/recover_codebooks.py

include src/gguf/local.mk

# Device source, embedded as rows of {folder, name, text}.
include cl/local.mk
EXTRA_DIST += $(kernel_sources) src/embed.sh src/unroll.awk
BUILT_SOURCES += src/kernels/sources.inc
CLEANFILES += src/kernels/sources.inc
src/kernels/sources.inc: src/embed.sh src/unroll.awk $(kernel_sources)
	$(AM_V_GEN)files='$(kernel_sources)'; $(embed)
embed = $(MKDIR_P) $(@D) && (cd $(srcdir) && $(SHELL) src/embed.sh $$files) >$@.new && mv $@.new $@
