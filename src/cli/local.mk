bin_PROGRAMS = clinear
clinear_SOURCES = src/cli/main.c
clinear_LDADD = src/cli/libcommand.la src/libcore.la

# Apart from main.c, so that the tests and the benchmark of peers can link it. Flags of its own give
# it its own object for the plug-in's choice.c.
noinst_LTLIBRARIES += src/cli/libcommand.la
src_cli_libcommand_la_CPPFLAGS = $(AM_CPPFLAGS) -DPLUGIN_FOLDER='"$(libdir)/clinear"'
src_cli_libcommand_la_SOURCES = \
	src/cli/advise/advice.c src/cli/advise/advice.h \
	src/cli/advise/advise.c \
	src/cli/advise/fit.c src/cli/advise/fit.h \
	src/cli/advise/flags.c src/cli/advise/flags.h \
	src/cli/advise/llama_bench.c src/cli/advise/llama_bench.h \
	src/cli/apply.c \
	src/cli/arguments.c src/cli/arguments.h \
	src/cli/bench.c \
	src/cli/bench_report.c src/cli/bench_report.h \
	src/cli/check/check.c \
	src/cli/check/checkup.c src/cli/check/checkup.h \
	src/cli/check/formats.c \
	src/cli/check/graph.c \
	src/cli/cli.h \
	src/cli/context.c \
	src/cli/devices.c \
	src/cli/failure.c src/cli/failure.h \
	src/cli/help.c \
	src/cli/home.c src/cli/home.h \
	src/cli/inspect.c \
	src/cli/layer.c src/cli/layer.h \
	src/cli/measure/answer.c src/cli/measure/answer.h \
	src/cli/measure/cases.c src/cli/measure/cases.h \
	src/cli/measure/layers.c src/cli/measure/layers.h \
	src/cli/measure/limits.c src/cli/measure/limits.h \
	src/cli/measure/matrix.c src/cli/measure/matrix.h \
	src/cli/measure/timing.c src/cli/measure/timing.h \
	src/cli/measure/trial.c src/cli/measure/trial.h \
	src/cli/measure/watch.c src/cli/measure/watch.h \
	src/cli/model/model.c src/cli/model/model.h \
	src/cli/model/named.c src/cli/model/named.h \
	src/cli/model/stand.c src/cli/model/stand.h \
	src/cli/model/workload.c src/cli/model/workload.h \
	src/cli/npy.c src/cli/npy.h \
	src/cli/npy_header.c src/cli/npy_header.h \
	src/cli/metadata.c src/cli/metadata.h \
	src/cli/output.c src/cli/output.h \
	src/cli/print.c src/cli/print.h \
	src/cli/process.h \
	src/cli/report.c \
	src/cli/run.c \
	src/cli/setup.c \
	src/cli/syntax.c src/cli/syntax.h \
	src/cli/tune/search.c src/cli/tune/search.h \
	src/cli/tune/session.h \
	src/cli/tune/tune.c \
	src/cli/tune/worker.c \
	src/ggml/builds.c \
	src/ggml/choice.c
$(src_cli_libcommand_la_OBJECTS): Makefile

EXTRA_DIST += cl/probe/limits.cl
BUILT_SOURCES += src/cli/sources.inc
CLEANFILES += src/cli/sources.inc
src/cli/sources.inc: src/embed.sh cl/probe/limits.cl
	$(AM_V_GEN)files=cl/probe/limits.cl; $(embed)
