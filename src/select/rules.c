#include "select/rules.h"

#include "base/error.h"

#define ANY_CPU (CLN_WIDE_CPU | CLN_NARROW_CPU)
#define ANY_GPU (CLN_SMALL_GPU | CLN_LARGE_GPU)
#define ANY_DEVICE (ANY_CPU | ANY_GPU)

static const cln_rule rules[] = {
    {ANY_CPU, .max_m = 1, .kernel = "stream"},  {ANY_CPU, .kernel = "panel"},
    {ANY_GPU, .max_m = 1, .kernel = "team"},    {ANY_GPU, .kernel = "tile"},
    {ANY_GPU, .kernel = "simple:lanes=1x64x1"}, {ANY_DEVICE, .kernel = "simple:lanes=1x1x1"},
};

const cln_rule *cln_rule_at(size_t index)
{
    return index < CLN_COUNT(rules) ? &rules[index] : NULL;
}

const char *clinear_kernel_at(size_t index)
{
    return index < CLN_COUNT(rules) ? rules[index].kernel : NULL;
}
