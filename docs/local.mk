dist_man_MANS = docs/clinear.1
nobase_dist_doc_DATA = \
	NEWS \
	README.md \
	docs/architecture.md \
	docs/command.md \
	docs/devices.md \
	docs/examples/conjugate_gradient.c \
	docs/examples/layer.c \
	docs/files.md \
	docs/graphs.md \
	docs/interface.md \
	docs/kernels.md \
	docs/llama.md \
	docs/numerics.md \
	docs/performance.md \
	docs/products.svg \
	docs/programs.md \
	docs/results/encoders.csv \
	docs/results/llama.csv \
	docs/results/products.csv \
	docs/speed.svg \
	docs/systems.md \
	docs/tuning.md
EXTRA_DIST += docs/results

check_PROGRAMS += docs/examples/conjugate_gradient
TESTS += docs/examples/conjugate_gradient
docs_examples_conjugate_gradient_LDADD = libclinear.la $(OPENCL_LIBS) -lm
