#include "kernels/primitives.h"

#include "base/error.h"

static const char *const names[CLN_PRIMITIVES] = {
    [CLN_DOT] = "dot", [CLN_WIDENING] = "halves", [CLN_LOOKUP] = "lookup", [CLN_TILES] = "tiles"};

static const cln_branch branches[] = {
    {CLN_DOT, "nvidia", CLN_HAS_PTX_DOT},
    {CLN_DOT, "khronos", CLN_HAS_KHRONOS_DOT},
    {CLN_DOT, "arm", CLN_HAS_ARM_DOT},
    {CLN_DOT, "qualcomm", CLN_HAS_QUALCOMM_DOT},
    {CLN_DOT, "amd", CLN_TAKES_AMD_BUILTINS},
    {CLN_DOT, "rdna3", CLN_TAKES_AMD_BUILTINS},
    {CLN_DOT, "x86", CLN_TAKES_X86_BUILTINS},
    {CLN_WIDENING, "nvidia", CLN_TAKES_PTX},
    {CLN_WIDENING, "x86", CLN_TAKES_X86_BUILTINS},
    {CLN_LOOKUP, "nvidia", CLN_TAKES_PTX},
    {CLN_LOOKUP, "x86", CLN_TAKES_X86_BUILTINS},
    {CLN_TILES, "nvidia", CLN_HAS_PTX_TILES},
};

const cln_branch *cln_branch_at(size_t index)
{
    return index < CLN_COUNT(branches) ? &branches[index] : NULL;
}

const char *clinear_primitive_at(size_t index)
{
    return index < CLN_PRIMITIVES ? names[index] : NULL;
}
