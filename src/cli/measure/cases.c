#include "cli/measure/cases.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))

/* Layers of Llama-3-8B: decoding in the common formats, then a few tokens, then a prompt. */
static const cli_case built_in[] = {
    {CLINEAR_Q8_0, {1, 14336, 4096}}, {CLINEAR_Q4_K, {1, 14336, 4096}},
    {CLINEAR_Q6_K, {1, 14336, 4096}}, {CLINEAR_F32, {1, 4096, 4096}},
    {CLINEAR_Q8_0, {8, 4096, 4096}},  {CLINEAR_Q8_0, {512, 4096, 4096}},
    {CLINEAR_F32, {512, 4096, 4096}},
};
static const clinear_type usual_types[] = {CLINEAR_Q8_0, CLINEAR_F32};
static const cli_shape usual_shapes[] = {{1, 14336, 4096}, {8, 4096, 4096}, {512, 4096, 4096}};

bool cli_case_at(const cli_arguments *arguments, size_t index, cli_case *found)
{
    if (arguments->type_count == 0 && arguments->shape_count == 0) {
        if (index < COUNT(built_in))
            *found = built_in[index];
        return index < COUNT(built_in);
    }
    const clinear_type *types = arguments->type_count ? arguments->types : usual_types;
    const cli_shape *shapes = arguments->shape_count ? arguments->shapes : usual_shapes;
    size_t type_count = arguments->type_count ? arguments->type_count : COUNT(usual_types);
    size_t shape_count = arguments->shape_count ? arguments->shape_count : COUNT(usual_shapes);
    if (index >= type_count * shape_count)
        return false;
    *found = (cli_case){types[index / shape_count], shapes[index % shape_count]};
    return true;
}

size_t cli_case_count(const cli_arguments *arguments)
{
    size_t count = 0;
    for (cli_case unused; cli_case_at(arguments, count, &unused);)
        count++;
    return count;
}
