#include "cli/syntax.h"

const cli_option cli_options[CLI_OPTION_COUNT] = {
    [CLI_INPUT] = {"input", 'x', "X.npy", "activations: [m,k] or [k], in f16, f32 or f64"},
    [CLI_OUTPUT] = {"output", 'o', "FILE", "where the result goes, whole or not at all"},
    [CLI_BIAS] = {"bias", 0, "B.npy", "n values to add before the activation"},
    [CLI_ACTIVATION] = {"activation", 0, "NAME", "none, relu, gelu, gelu_tanh or silu"},
    [CLI_SECONDS] = {"seconds", 0, "N", "stop after about so long"},
    [CLI_CONTEXT] = {"context", 'c', "N", "the tokens that a context is to hold; 4096 by default"},
    [CLI_LLAMA] = {"llama", 0, "FOLDER", "where llama.cpp's programs are, if not on the PATH"},
    [CLI_WORK] = {"work", 0, "NAME", "work that no model tells of, such as conv_2d"},
    [CLI_TYPE] = {"type", 0, "TYPE", "a weight type, such as q8_0, q4_k or f32"},
    [CLI_SHAPE] = {"shape", 0, "MxNxK", "M rows of activations, N outputs, K inputs"},
    [CLI_EXACT] = {"exact", 0, NULL, "sum in index order: the same bits on every device"},
    [CLI_ROUNDED] = {"rounded", 0, NULL, "allow rounding of activations where that is faster"},
    [CLI_KERNEL] = {"kernel", 0, "NAME", "use this kernel instead of the one clinear chooses"},
    [CLI_ALL] = {"all", 0, NULL, "cover every format with every kernel; takes longer"},
    [CLI_JSON] = {"json", 0, NULL, "print one JSON object instead of a table"},
    [CLI_DEVICE] = {"device", 'd', "DEVICE", "an index, cpu, gpu or part of a name"},
    [CLI_VERBOSE] = {"verbose", 'v', NULL, "say on stderr which programs are built and loaded"},
    [CLI_HELP] = {"help", 'h', NULL, "print this help"},
    [CLI_VERSION] = {"version", 0, NULL, "print the release"},
};

const char *const cli_work_names[CLI_WORK_COUNT] = {
    [CLI_CONV_2D] = "conv_2d", [CLI_UNFOLD] = "unfold",     [CLI_SWEEP] = "sweep",
    [CLI_SPLAT] = "splat",     [CLI_RESAMPLE] = "resample", [CLI_JOIN] = "join",
    [CLI_RAMP] = "ramp",       [CLI_ARGSORT] = "argsort",   [CLI_ACCUMULATE] = "accumulate",
};

const cli_syntax cli_run_syntax = {
    .name = "run",
    .usage = " [OPTION]... PROGRAM [ARGUMENT]...",
    .summary = "run llama.cpp, or another program that uses ggml, on the GPU",
    .details = "Sets what PROGRAM needs to load the plug-in and use the GPUs, and becomes it.\n"
               "Settings that you have made stay, and all that follows PROGRAM is its own.\n"
               "--device takes a list, such as 0,2. --verbose shows the settings.\n",
    .least_operands = 1,
    .most_operands = 1,
};

const cli_syntax cli_setup_syntax = {
    .name = "setup",
    .usage = " [PROGRAM [SOURCE]]",
    .summary = "build the plug-in for your llama.cpp, and test it",
    .details = "Builds the plug-in for the ggml of PROGRAM, or of the llama.cpp on the PATH, and\n"
               "keeps it beside earlier ones if it passes a test against that ggml. SOURCE is a\n"
               "checkout that has ggml's headers, for when none that suit can be found.\n",
    .most_operands = 2,
};

const cli_syntax cli_devices_syntax = {
    .name = "devices",
    .usage = "",
    .summary = "list the OpenCL devices, their limits, and which is the default",
    .details = "Lists the OpenCL devices and their limits, and marks the one that the other\n"
               "commands would use: the one that --device or CLINEAR_DEVICE names, or else\n"
               "a discrete GPU, an integrated GPU or a CPU, in that order.\n",
    .options = CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_inspect_syntax = {
    .name = "inspect",
    .usage = " MODEL.gguf",
    .summary = "list a model's tensors, which are supported, and its metadata",
    .details = "Lists a model's tensors and its metadata, which only --json gives in full.\n"
               "Shapes are in NumPy's order: a layer of k inputs and n outputs is [n, k].\n"
               "Any part of a split model stands for all of it.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_apply_syntax = {
    .name = "apply",
    .usage = " WEIGHTS [TENSOR] -x X.npy -o Y.npy",
    .summary = "run one linear layer on a NumPy array",
    .details = "Computes Y = activation(X W^T + bias). WEIGHTS is a GGUF file, followed by a\n"
               "tensor's name, or a .npy file of shape [n,k]. Y is [m,n], or [n] if X is [k].\n"
               "A stack of experts gives one result for each, as [count,m,n] or [count,n];\n"
               "'TENSOR[3]' picks one expert, counting from 0. With --exact, the activation\n"
               "must be none or relu.\n",
    .least_operands = 1,
    .most_operands = 2,
    .options = CLI_OPTION(CLI_INPUT) | CLI_OPTION(CLI_OUTPUT) | CLI_OPTION(CLI_BIAS) |
               CLI_OPTION(CLI_ACTIVATION) | CLI_OPTION(CLI_EXACT) | CLI_OPTION(CLI_ROUNDED) |
               CLI_OPTION(CLI_KERNEL),
    .required = CLI_OPTION(CLI_INPUT) | CLI_OPTION(CLI_OUTPUT),
};

const cli_syntax cli_bench_syntax = {
    .name = "bench",
    .usage = " [MODEL.gguf]",
    .summary = "time the operations, or a model's layers, against the device's limits",
    .details = "Times the operations on built-in data, or a model's linear layers, beside the\n"
               "device's measured limit for the same work. A wrong result fails the run.\n"
               "--type, --shape and --kernel may be repeated.\n",
    .most_operands = 1,
    .options = CLI_OPTION(CLI_TYPE) | CLI_OPTION(CLI_SHAPE) | CLI_OPTION(CLI_EXACT) |
               CLI_OPTION(CLI_ROUNDED) | CLI_OPTION(CLI_KERNEL) | CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_check_syntax = {
    .name = "check",
    .usage = "",
    .summary = "find out whether this device and its driver compute correctly",
    .details = "Compares the results of the products and of the graph's kernels with the host's,\n"
               "and ends in a verdict. A kernel that is wrong is passed over from then on.\n"
               "--type checks only the products of that format.\n",
    .options = CLI_OPTION(CLI_ALL) | CLI_OPTION(CLI_TYPE) | CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_tune_syntax = {
    .name = "tune",
    .usage = " [MODEL.gguf]",
    .summary = "find and remember the fastest kernels for this device",
    .details = "Tries kernels on all that llama.cpp will launch for the model, or else on\n"
               "common shapes, and keeps the fastest correct ones for later runs. It takes a\n"
               "minute unless you give it more. --work, --type and --shape may be repeated.\n"
               "--work is for speech, diffusion and sampling: conv_2d, unfold, sweep, splat,\n"
               "resample, join, ramp, argsort or accumulate.\n",
    .most_operands = 1,
    .options = CLI_OPTION(CLI_SECONDS) | CLI_OPTION(CLI_WORK) | CLI_OPTION(CLI_TYPE) |
               CLI_OPTION(CLI_SHAPE) | CLI_OPTION(CLI_ROUNDED) | CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_advise_syntax = {
    .name = "advise",
    .usage = " MODEL.gguf",
    .summary = "say whether a model runs faster on the device, and with which flags",
    .details = "Times the model on the CPU and on the device with your own llama-bench, works\n"
               "out what fits, and prints the command line to use. It takes about a minute,\n"
               "and the first time also builds the model's kernels.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options = CLI_OPTION(CLI_SECONDS) | CLI_OPTION(CLI_CONTEXT) | CLI_OPTION(CLI_LLAMA) |
               CLI_OPTION(CLI_JSON),
};

const cli_syntax cli_report_syntax = {
    .name = "report",
    .usage = " [MODEL.gguf]",
    .summary = "write one file about this device, to send to us",
    .details = "Writes the device's profile, the result of its check, its limits, a short\n"
               "benchmark and its tuning to clinear-report.json, or with --json to standard\n"
               "output. The file names no user, host or path, and nothing is sent.\n",
    .most_operands = 1,
    .options = CLI_OPTION(CLI_OUTPUT) | CLI_OPTION(CLI_TYPE) | CLI_OPTION(CLI_SHAPE) |
               CLI_OPTION(CLI_JSON),
};
