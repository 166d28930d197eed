/* make_model PATH [NAME]...
 *
 * Writes a small GGUF model with random weights, for the tests of the commands. With names, it
 * writes one tiny F32 tensor for each instead. */
#include "base/error.h"
#include "files/writers.h"

#include <stdlib.h>

static const tensor_spec model[] = {
    {"token_embd.weight", CLINEAR_Q8_0, 2, {256, 100}},
    {"blk.0.attn_norm.weight", CLINEAR_F32, 1, {256}},
    {"blk.0.attn_q.weight", CLINEAR_Q8_0, 2, {256, 96}},
    {"blk.0.attn_k.weight", CLINEAR_F16, 2, {256, 32}},
    {"blk.0.attn_v.weight", CLINEAR_Q6_K, 2, {256, 32}},
    {"blk.0.attn_output.weight", CLINEAR_Q4_0, 2, {96, 256}},
    {"blk.0.ffn_gate_inp.weight", CLINEAR_F32, 2, {256, 4}},
    {"blk.0.ffn_gate.weight", TYPE_Q8_K, 2, {256, 33}},
    {"blk.0.ffn_up.weight", CLINEAR_Q4_K, 2, {256, 33}},
    {"blk.0.ffn_down_exps.weight", CLINEAR_Q8_0, 3, {96, 7, 4}},
    {"output.weight", CLINEAR_Q6_K, 2, {256, 100}},
};

int main(int argc, char **argv)
{
    enum { MAX_NAMES = 16 };
    if (argc < 2 || argc > 2 + MAX_NAMES) {
        fputs("usage: make_model PATH [NAME]...\n", stderr);
        return EXIT_FAILURE;
    }
    tensor_spec named[MAX_NAMES];
    gguf_spec spec = {.tensors = named, .tokens = 100};
    for (int i = 2; i < argc; i++)
        named[spec.tensor_count++] = (tensor_spec){argv[i], CLINEAR_F32, 2, {4, 2}};
    if (spec.tensor_count == 0) {
        spec.tensors = model;
        spec.tensor_count = CLN_COUNT(model);
    }

    FILE *file = fopen(argv[1], "wb");
    if (file)
        put_gguf(file, &spec);
    if (!file || fclose(file) != 0) {
        perror(argv[1]);
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
