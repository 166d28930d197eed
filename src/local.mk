# The tests link libcore.la to reach what the installed library hides.
noinst_LTLIBRARIES = src/libcore.la
src_libcore_la_LIBADD = $(OPENCL_LIBS) -lm
src_libcore_la_SOURCES = \
	src/base/descriptor.c src/base/descriptor.h \
	src/base/error.c src/base/error.h \
	src/base/log.c src/base/log.h \
	src/base/mapped.c src/base/mapped.h \
	src/base/sizes.h \
	src/base/store.c src/base/store.h \
	src/base/text.c src/base/text.h \
	src/device/attempts.c src/device/attempts.h \
	src/device/binaries.c src/device/binaries.h \
	src/device/build.c src/device/build.h \
	src/device/commands.c src/device/commands.h \
	src/device/device.c src/device/device.h \
	src/device/discovery.c \
	src/device/driver.c src/device/driver.h \
	src/device/programs.c src/device/programs.h \
	src/device/properties.c src/device/properties.h \
	src/device/quirks.c src/device/quirks.h \
	src/format/codebooks.c src/format/codebooks.h src/format/codebooks.inc \
	src/format/format.c src/format/format.h \
	src/format/reference.c \
	src/format/twins.c src/format/twins.h \
	src/op/apply.c \
	src/op/blas.c \
	src/op/books.c src/op/books.h \
	src/op/context.c src/op/context.h \
	src/op/custom.c \
	src/op/launch.c src/op/launch.h \
	src/op/operand.c src/op/operand.h \
	src/op/overlap.c src/op/overlap.h \
	src/op/packing.c src/op/packing.h \
	src/op/plan.c src/op/plan.h \
	src/op/planner.c src/op/planner.h \
	src/op/probes.c src/op/probes.h \
	src/op/problem.c src/op/problem.h \
	src/op/route.c src/op/route.h \
	src/op/source.c src/op/source.h \
	src/op/weights.c src/op/weights.h \
	src/select/choice.c src/select/choice.h \
	src/select/fitted.inc \
	src/select/kernel.h \
	src/select/limits.c src/select/limits.h \
	src/select/names.c \
	src/select/numerics.c src/select/numerics.h \
	src/select/preferences.c src/select/preferences.h \
	src/select/primitives.c src/select/primitives.h \
	src/select/rounding.c src/select/rounding.h \
	src/select/rules.c src/select/rules.h \
	src/select/strategies.c \
	src/select/tuning.c src/select/tuning.h

lib_LTLIBRARIES = libclinear.la
libclinear_la_SOURCES =
libclinear_la_LIBADD = src/libcore.la
# It is never unloaded, since it may have installed a signal's handler.
libclinear_la_LDFLAGS = -version-info 2:0:1 -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/src/clinear.map
EXTRA_libclinear_la_DEPENDENCIES = src/clinear.map
EXTRA_DIST += src/clinear.map src/format/recover_codebooks.py

include src/gguf/local.mk

# Device source, embedded as rows of {folder, name, text}.
decoder_sources = \
	cl/base/activations.cl \
	cl/base/f16.cl \
	cl/base/facts.h \
	cl/base/prelude.cl \
	cl/base/vectors.cl \
	cl/decode/codebooks.cl \
	cl/decode/quants.cl \
	cl/decode/slices.cl \
	cl/decode/words.cl \
	cl/format/bf16.cl \
	cl/format/f16.cl \
	cl/format/f32.cl \
	cl/format/f8_e4m3.cl \
	cl/format/iq1_m.cl \
	cl/format/iq1_s.cl \
	cl/format/iq2_s.cl \
	cl/format/iq2_xs.cl \
	cl/format/iq2_xxs.cl \
	cl/format/iq3_s.cl \
	cl/format/iq3_xxs.cl \
	cl/format/iq4_nl.cl \
	cl/format/iq4_xs.cl \
	cl/format/mxfp4.cl \
	cl/format/nvfp4.cl \
	cl/format/q1_0.cl \
	cl/format/q2_0.cl \
	cl/format/q2_k.cl \
	cl/format/q3_k.cl \
	cl/format/q4_0.cl \
	cl/format/q4_1.cl \
	cl/format/q4_k.cl \
	cl/format/q5_0.cl \
	cl/format/q5_1.cl \
	cl/format/q5_k.cl \
	cl/format/q6_k.cl \
	cl/format/q8_0.cl \
	cl/format/tq1_0.cl \
	cl/format/tq2_0.cl \
	cl/primitive/halves.cl \
	cl/primitive/lookup.cl \
	cl/primitive/tiles.cl
kernel_sources = $(decoder_sources) \
	cl/primitive/dot.cl \
	cl/probe/primitive.cl \
	cl/product/entry.cl \
	cl/product/feed.cl \
	cl/product/launch.h \
	cl/product/operands.cl \
	cl/product/output.cl \
	cl/product/pairs.cl \
	cl/product/partials.cl \
	cl/product/rounding.cl \
	cl/product/rows.cl \
	cl/product/stage.cl \
	cl/strategy/crew.cl \
	cl/strategy/dots.cl \
	cl/strategy/pack.cl \
	cl/strategy/panel.cl \
	cl/strategy/simple.cl \
	cl/strategy/stream.cl \
	cl/strategy/team.cl \
	cl/strategy/tile.cl
EXTRA_DIST += $(kernel_sources) src/embed.sh
BUILT_SOURCES += src/op/sources.inc
CLEANFILES += src/op/sources.inc
src/op/sources.inc: src/embed.sh $(kernel_sources)
	$(AM_V_GEN)files='$(kernel_sources)'; $(embed)
embed = $(MKDIR_P) $(@D) && (cd $(srcdir) && $(SHELL) src/embed.sh $$files) >$@.new && mv $@.new $@
