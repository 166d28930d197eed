#include "cases/usual.h"

#include "base/sizes.h"

enum { T = CLN_FIRST_TERM };

#define TERM(name, first, second)                                                                  \
    {                                                                                              \
        CLN_TERM_##name, (first), (second), .p = 0.25F, .q = 0.75F                                 \
    }
#define IN(index)                                                                                  \
    {                                                                                              \
        .buffer = (index)                                                                          \
    }
#define EIGHT_ADDITIONS                                                                            \
    TERM(ADD, 0, 1), TERM(ADD, T, 2), TERM(ADD, T + 1, 3), TERM(ADD, T + 2, 4),                    \
        TERM(ADD, T + 3, 5), TERM(ADD, T + 4, 6), TERM(ADD, T + 5, 7), TERM(ADD, T + 6, 8)

/* clang-format off */
const cln_formula cln_swiglu = {2, 1, 1, {TERM(SWIGLU, 0, 1)}, .results = {T}};
const cln_formula cln_two_additions = {4, 2, 1, {TERM(ADD, 0, 2), TERM(ADD, T, 3)}, .results = {T + 1}};
const cln_formula cln_weighing = {3, 1, 1, {TERM(MUL, 0, 2)}, .results = {T}};
const cln_formula cln_weighted_norm = {2, 2, 1, {TERM(RMS_NORM, 0, 0), TERM(MUL, T, 1)}, {T + 1}, {IN(0), IN(1), IN(2)}};

/* The largest formulas that models have, and one with every kind of port. */
static const cln_formula sum_of_experts = {9, 8, 1, {EIGHT_ADDITIONS}, {T + 7}, {[8] = IN(1), IN(2)}};
static const cln_formula sum_of_experts_and_norm = {
    10, 10, 2, {EIGHT_ADDITIONS, TERM(RMS_NORM, T + 7, T + 7), TERM(MUL, T + 8, 9)}, {T + 9, T + 7},
    {[8] = IN(1), IN(2), IN(3), IN(4)}};
static const cln_formula norms = {
    4, 5, 2, {TERM(RMS_NORM, 0, 0), TERM(MUL, T, 1), TERM(ADD, T + 1, 2), TERM(RMS_NORM, T + 2, T + 2), TERM(MUL, T + 3, 3)},
    {T + 4, T + 2}, {IN(0), IN(1), IN(2), IN(3), IN(4), IN(5)}};
static const cln_formula ports = {
    3, 1, 1, {TERM(GEGLU_ERF, 1, 2)}, {T},
    {IN(0), {CLINEAR_F16, 1, .repeats = true}, {.buffer = 2, .picker = 1}, {CLINEAR_BF16, .buffer = 3}}};
static const cln_formula integers = {
    2, 1, 1, {TERM(MUL, 0, 1)}, {T}, {{CLN_INDICES, .buffer = 0}, IN(1), {CLN_INDICES, .buffer = 2}}};
/* clang-format on */

static const cln_job jobs[] = {
    {.does = CLN_SORTING},
    {.does = CLN_CONVOLUTION},
    {.does = CLN_JOIN},
    {.does = CLN_GROUPING},
    {CLN_CHOOSING, .k = 128},
    {.does = CLN_SLIDE},
    {.does = CLN_SOFTMAX},
    {.does = CLN_MERGING},
    {.does = CLN_ACCUMULATION},
    {.does = CLN_RAMP},
    {CLN_UNFOLDING, .window_sides = 2},
    {CLN_UNFOLDING, .window_sides = 3},
    {.does = CLN_SWEEP},
    {.does = CLN_SPLAT},
    {.does = CLN_RESAMPLING},
    {CLN_TIME_MIX, .k = 64, .of.corrects = true},
    {CLN_TIME_MIX, .k = 64, .of.has_bonus = true},
    {CLN_FORMULA, .of.formula = &ports},
    {CLN_FORMULA, .of.formula = &integers},
    {CLN_FORMULA, .of.formula = &sum_of_experts},
    {CLN_FORMULA, .k = 2048, .of.formula = &sum_of_experts_and_norm},
    {CLN_FORMULA, .k = 128, .of.formula = &norms},
    {CLN_FORMULA, .k = 4096, .of.formula = &norms},
    {CLN_RECURRENCE, .k = 128},
    {CLN_RECURRENCE, .k = 128, .of.corrects = true},
    {CLN_RECURRENCE, .k = 128, .of = {.corrects = true, .raw = true}},
};

enum {
    OPERATORS_AT_ONCE = 6,
    OPERATOR_JOBS = (CLN_OPERATOR_COUNT + OPERATORS_AT_ONCE - 1) / OPERATORS_AT_ONCE
};

/* Some of the operators, each on the same two inputs, added up. */
static cln_job job_for_operators(size_t first, cln_formula *formula)
{
    *formula = (cln_formula){2, .output_count = 1, .ports = {IN(0), IN(1), IN(2)}};
    for (size_t id = first; id < cln_min(first + OPERATORS_AT_ONCE, CLN_OPERATOR_COUNT); id++) {
        uint8_t own = (uint8_t)(T + formula->term_count);
        formula->terms[formula->term_count++] =
            (cln_term){(cln_operator_id)id, 0, 1, .p = 0.25F, .q = 0.75F};
        formula->terms[formula->term_count++] =
            (cln_term){CLN_TERM_ADD, own, .b = formula->results[0]};
        formula->results[0] = (uint8_t)(own + 1);
    }
    return (cln_job){CLN_FORMULA, .of.formula = formula};
}

/* Writing a cache, shifting it, and attention for a token and for a prompt, at a few widths. */
static bool job_for_cache(clinear_type type, size_t *index, cln_job *job)
{
    enum { OTHERS = 3, PROMPT = 512 };
    bool quantized = type != CLINEAR_F16;
    const cln_format *cache = cln_format_of(type), *plain = cln_format_of(CLINEAR_F32),
                     *own = quantized ? cache : plain;
    const cln_job others[OTHERS] = {
        {CLN_HEADS, own, .k = 128,
         .of = {.norms = true,
                .staged = quantized,
                .encoded = {CLINEAR_F32, own->info.type, own->info.type}}},
        {CLN_COPY, plain, .of.second = own},
        {CLN_COPY, own, .of.second = plain}};
    size_t other_count = quantized ? OTHERS : OTHERS - 1, count = other_count + (quantized ? 4 : 6);
    if (*index >= count)
        return *index -= count, false;
    if (*index < other_count)
        return *job = others[*index], true;
    size_t at = *index - other_count;
    uint64_t width = (uint64_t)64 << at / 2;
    *job = (cln_job){CLN_ATTENTION, cache, at % 2 ? PROMPT : 1,
                     width,         width, .of = {cache, .ratio = 4, .capped = width == 256}};
    return true;
}

/* Attention that takes its heads raw, for one token and for a few. */
static bool job_for_raw_heads(size_t *index, cln_job *job)
{
    static const struct {
        uint32_t width, tokens;
    } sizes[] = {{64, 1}, {128, 1}, {128, 4}, {256, 1}};
    const cln_format *cache = cln_format_of(CLINEAR_F16);
    if (*index >= CLN_COUNT(sizes))
        return *index -= CLN_COUNT(sizes), false;
    uint32_t width = sizes[*index].width, tokens = sizes[*index].tokens;
    *job = (cln_job){CLN_ATTENTION, cache,
                     tokens,        width,
                     width,         .of = {cache, .ratio = 4, .raw_tokens = tokens, .norms = true}};
    return true;
}

/* What has code of its own for invariant numerics. */
static bool invariant_job_at(size_t index, cln_job *job)
{
    const cln_format *q8 = cln_format_of(CLINEAR_Q8_0);
    const cln_job all[] = {{CLN_BLENDING, .format = cln_format_of(CLINEAR_F16)},
                           {CLN_BLENDING, q8, .m = 512},
                           {.does = CLN_SOFTMAX},
                           {CLN_FORMULA, .k = 4096, .of.formula = &norms},
                           {CLN_HEADS, q8, .k = 128,
                            .of = {.norms = true,
                                   .staged = true,
                                   .encoded = {CLINEAR_F32, CLINEAR_Q8_0, CLINEAR_Q8_0}}}};
    if (index < CLN_COUNT(all))
        *job = all[index], job->numerics = cln_numerics_get(CLN_INVARIANT);
    return index < CLN_COUNT(all);
}

bool cln_usual_job_at(size_t index, cln_job *job, cln_formula *formula)
{
    static const clinear_type caches[] = {CLINEAR_F16, CLINEAR_Q8_0, CLINEAR_Q4_0};
    bool is_found = true;
    if (index < CLN_COUNT(jobs)) {
        *job = jobs[index];
    } else if ((index -= CLN_COUNT(jobs)) < OPERATOR_JOBS) {
        *job = job_for_operators(index * OPERATORS_AT_ONCE, formula);
    } else {
        index -= OPERATOR_JOBS, is_found = false;
        for (size_t i = 0; !is_found && i < CLN_COUNT(caches); i++)
            is_found = job_for_cache(caches[i], &index, job);
        is_found = is_found || job_for_raw_heads(&index, job) || invariant_job_at(index, job);
    }
    if (is_found)
        *job = cln_filled_in(*job);
    return is_found;
}
