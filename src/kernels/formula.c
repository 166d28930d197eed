#include "kernels/formula.h"

#include "base/sizes.h"

const cln_formula cln_one_addition = {
    CLN_FIRST_SIDE + 1, 1, 1, .terms = {{CLN_TERM_ADD, .a = CLN_OWN_SUM, .b = CLN_FIRST_SIDE}},
    .results = {CLN_FIRST_TERM}};

size_t cln_sum_count(const cln_formula *formula)
{
    size_t count = 0;
    for (size_t i = 0; i < formula->term_count; i++)
        count += cln_operators[formula->terms[i].does].summed != NULL;
    return count;
}

size_t cln_buffer_count(const cln_formula *formula)
{
    size_t count = 0;
    for (size_t i = 0; i < cln_port_count(formula); i++)
        count = (size_t)cln_max(count, formula->ports[i].buffer + 1U);
    return count;
}

void cln_list_parameters(const cln_formula *formula, float *parameters)
{
    for (size_t i = 0; i < formula->term_count; i++)
        parameters[2 * i] = formula->terms[i].p, parameters[2 * i + 1] = formula->terms[i].q;
}

/* Where the order of operands does not matter, either gives the same program. */
static void write_terms(const cln_formula *formula, cln_text *text)
{
    cln_text_print(text, "#define TERMS(each)");
    for (size_t i = 0, sum = 0; i < formula->term_count; i++) {
        const cln_term *term = &formula->terms[i];
        const cln_operator *does = &cln_operators[term->does];
        bool swaps = does->commutes && term->a < term->b;
        cln_text_print(text, " each(%zu, %u, %u, %zu, %s, %s)", i, swaps ? term->b : term->a,
                       swaps ? term->a : term->b, does->summed ? sum++ : cln_sum_count(formula),
                       does->summed ? does->summed : "0.0f", does->expression);
    }
    cln_text_print(text, "\n");
}

void cln_write_ending(const cln_formula *ending, cln_text *text)
{
    cln_text_define(text, "RESULT", ending->results[0]);
    write_terms(ending, text);
}

/* Many inputs share the registers that a few would have. */
cln_needs cln_formula_needs(const cln_kernel *kernel, const cln_job *job)
{
    enum { FEW_INPUTS = 5 };
    const cln_formula *formula = job->of.formula;
    uint64_t each =
        (uint64_t)kernel->is.unroll * FEW_INPUTS / cln_max(formula->input_count, FEW_INPUTS);
    return (cln_needs){.local_bytes =
                           cln_sum_count(formula) ? sizeof(float) * cln_sum_parts(kernel, job) : 0,
                       .step = cln_max(each, 1)};
}

uint64_t cln_share_out_rows(const cln_kernel *kernel, const cln_job *job, cln_formula_arguments *is)
{
    uint64_t rows = (uint64_t)is->size[1] * is->size[2] * is->size[3];
    if (cln_sum_count(job->of.formula))
        return rows;
    uint64_t lanes = cln_lanes(kernel), each = cln_formula_needs(kernel, job).step;
    is->log2_row_lanes = 0;
    while (1U << is->log2_row_lanes < lanes && each << is->log2_row_lanes < is->size[0])
        is->log2_row_lanes++;
    is->stretches = (unsigned)cln_div_up(is->size[0], each * lanes);
    return cln_div_up(rows << is->log2_row_lanes, lanes) * is->stretches;
}

static void write_ports(const cln_formula *formula, cln_text *text)
{
    cln_text_print(text, "#define BUFFER_PARAMETERS");
    for (size_t i = 0; i < cln_buffer_count(formula); i++)
        cln_text_print(text, " global uchar *buffer_%zu,", i);
    cln_text_print(text, "\n#define PORTS(each)");
    for (size_t i = 0; i < cln_port_count(formula); i++) {
        const cln_port *port = &formula->ports[i];
        cln_text_print(text, " each(%zu, buffer_%u, %d, %u)", i, port->buffer, port->repeats,
                       port->picker);
    }
    cln_text_print(text, "\n#define INPUTS(each)");
    for (size_t i = 0; i < formula->input_count; i++)
        cln_text_print(text, " each(%zu, %u, %d)", i, formula->ports[i].type,
                       formula->ports[i].repeats);
    cln_text_print(text, "\n#define OUTPUTS(each)");
    for (size_t i = formula->input_count; i < cln_port_count(formula); i++)
        cln_text_print(text, " each(%zu, %u, %d, %u)", i, formula->ports[i].type,
                       formula->ports[i].is_narrow, formula->results[i - formula->input_count]);
    cln_text_print(text, "\n");
}

void cln_write_formula(const cln_kernel *kernel, const cln_job *job, cln_text *text)
{
    const cln_formula *formula = job->of.formula;
    cln_text_define(text, "EACH", cln_formula_needs(kernel, job).step);
    cln_text_define(text, "INPUT_COUNT", formula->input_count);
    cln_text_define(text, "SUMS", cln_sum_count(formula));
    write_ports(formula, text);
    write_terms(formula, text);
}
