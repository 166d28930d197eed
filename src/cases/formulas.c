/* Any formula, with the types and the kinds of port that its program is built for. */
#include "base/error.h"
#include "cases/graph_cases.h"
#include "cases/terms.h"

#include <math.h>
#include <stdlib.h>

enum { ROWS = 6, SHORT_ROW = 22, LONG_ROW = 4242 /* past a batch of most kernels */ };

static bool is_picker(const cln_formula *formula, size_t input)
{
    for (size_t i = 0; i < formula->input_count; i++)
        if (formula->ports[i].picker == input + 1)
            return true;
    return false;
}

/* One that repeats has half a row, and half the rows. */
static cln_array *add_port(cln_case *own, size_t i, uint64_t length, uint64_t rows)
{
    const cln_formula *formula = own->work.job.of.formula;
    const cln_port *port = &formula->ports[i];
    if (i >= formula->input_count)
        return CLN_OUTPUT(own, port->type, port->is_narrow ? 1 : length, rows);
    if (is_picker(formula, i))
        return CLN_INPUT(own, CLN_INDICES, 1, rows);
    uint64_t parts = port->repeats ? 2 : 1;
    return CLN_INPUT(own, port->type, length / parts, port->picker ? rows : rows / parts);
}

static void take_inputs(const cln_case *own, uint64_t row, cln_values *values, size_t length)
{
    const cln_formula *formula = own->work.job.of.formula;
    for (size_t i = 0; i < formula->input_count; i++) {
        const cln_array *input = &own->arrays[i];
        size_t picker = formula->ports[i].picker;
        const float *from = cln_row(
            input, picker ? (uint64_t)own->arrays[picker - 1].values[row] : row % input->is.size[1],
            0);
        for (size_t at = 0; at < length; at++)
            values[at].of[i] = from[at % input->is.size[0]];
    }
}

/* Where a result is beyond f16, or hangs on a rounding, anything will do. */
static void answer_row(cln_case *own, uint64_t row, cln_values *values, size_t length)
{
    const double nudge = 0x1p-20, spread = 64, largest = 6e4;
    const cln_formula *formula = own->work.job.of.formula;
    cln_values *nudged = values + length;
    take_inputs(own, row, values, length), take_inputs(own, row, nudged, length);
    cln_evaluate(formula, values, length, 0), cln_evaluate(formula, nudged, length, nudge);
    for (size_t i = 0; i < formula->output_count; i++) {
        cln_array *output = &own->arrays[formula->input_count + i];
        for (size_t at = 0, width = output->is.size[0]; at < width; at++) {
            double value = values[at].of[formula->results[i]],
                   doubt = spread * fabs(nudged[at].of[formula->results[i]] - value);
            bool is_sure = fabs(value) < largest && doubt < largest;
            for (size_t t = 0; t < formula->term_count; t++)
                is_sure &= fabs(values[at].of[CLN_FIRST_TERM + t]) < largest;
            if (output->sketch.type == CLN_INDICES)
                is_sure &= fabs(value - round(value)) > doubt + CLN_F32_ERROR, value = trunc(value);
            output->values[row * width + at] = is_sure ? (float)value : NAN;
            output->allowed[row * width + at] =
                (float)(doubt +
                        (CLN_F32_ERROR + cln_rounding_of(output->is.type)) * (fabs(value) + 1));
        }
    }
}

clinear_status cln_make_formula(cln_case *own, clinear_error *error)
{
    const cln_formula *formula = own->work.job.of.formula;
    bool small = cln_is_small(own);
    size_t length = !small ? (size_t)own->work.job.k : own->work.turn ? LONG_ROW : SHORT_ROW;
    uint64_t rows = !small ? own->work.job.m : own->work.turn ? 2 : ROWS;
    cln_formula_arguments *is = &own->is.formula;
    *is = (cln_formula_arguments){.size = {(unsigned)length, (unsigned)rows, 1, 1}};
    cln_list_parameters(formula, is->parameters);
    for (size_t i = 0; i < cln_port_count(formula); i++) {
        is->ports[i] = add_port(own, i, length, rows)->is;
        for (size_t side = 0; side < CLN_COUNT(is->size); side++)
            if (is->ports[i].size[side] == 1)
                is->ports[i].stride[side] = 0;
    }
    CLN_TRY(cln_case_fill(own, error));
    for (size_t i = 0; i < formula->input_count; i++)
        if (own->arrays[i].sketch.type == CLN_INDICES)
            cln_shuffle(own, &own->arrays[i], 0, own->arrays[i].count,
                        is_picker(formula, i) ? 1 : -1);
    if (!small)
        return CLINEAR_OK;

    cln_values *values = calloc(2 * length, sizeof *values);
    if (!values)
        return CLN_NO_MEMORY(error);
    for (uint64_t row = 0; row < rows; row++)
        answer_row(own, row, values, length);
    free(values);
    return CLINEAR_OK;
}
