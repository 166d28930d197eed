#include "kernels/primitives.h"

#include "base/error.h"

static const char *const names[CLN_PRIMITIVES] = {
    [CLN_DOT] = "dot",      [CLN_WIDENING] = "halves", [CLN_LOOKUP] = "lookup",
    [CLN_TILES] = "tiles",  [CLN_FMA16] = "fma16",     [CLN_SUMS] = "sums",
    [CLN_IMAGES] = "images"};

static const cln_branch branches[] = {
    {CLN_DOT, "nvidia", .ability = CLN_HAS_PTX_DOT},
    {CLN_DOT, "khronos", CLN_HAS_KHRONOS_DOT, .steps_to_beat = 0.2},
    {CLN_DOT, "arm", .ability = CLN_HAS_ARM_DOT},
    {CLN_DOT, "qualcomm", .ability = CLN_HAS_QUALCOMM_DOT},
    {CLN_DOT, "amd", .ability = CLN_TAKES_AMD_BUILTINS},
    {CLN_DOT, "rdna3", .ability = CLN_TAKES_AMD_BUILTINS},
    {CLN_DOT, "x86", .ability = CLN_TAKES_X86_BUILTINS},
    {CLN_WIDENING, "nvidia", .ability = CLN_TAKES_PTX},
    {CLN_WIDENING, "x86", .ability = CLN_TAKES_X86_BUILTINS},
    {CLN_WIDENING, "standard", .ability = CLN_IS_GPU},
    {CLN_LOOKUP, "nvidia", .ability = CLN_TAKES_PTX},
    {CLN_LOOKUP, "x86", .ability = CLN_TAKES_X86_BUILTINS},
    {CLN_TILES, "nvidia", .ability = CLN_HAS_PTX_TILES},
    {CLN_FMA16, "khronos", CLN_HAS_FP16, .steps_to_beat = 0.7},
    {CLN_SUMS, "nvidia", .ability = CLN_TAKES_PTX},
    {CLN_SUMS, "khronos", .ability = CLN_HAS_SUB_GROUPS},
    {CLN_IMAGES, "khronos", .ability = CLN_GAINS_BY_IMAGES},
};

const cln_branch *cln_branch_at(size_t index)
{
    return index < CLN_COUNT(branches) ? &branches[index] : NULL;
}

const char *clinear_primitive_at(size_t index)
{
    return index < CLN_PRIMITIVES ? names[index] : NULL;
}
