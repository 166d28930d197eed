/* Elementwise work and sums along a row, as a list of terms. It is a program of its own, or the
 * ending of a product. */
#ifndef CLN_FORMULA_H
#define CLN_FORMULA_H

#include "kernels/graph.h"
#include "kernels/operators.h"

typedef struct cln_term {
    cln_operator_id does;
    uint8_t a, b; /* an input's index, or CLN_FIRST_TERM more than an earlier term's */
    float p, q;
} cln_term;

/* An input or an output. Only a program of its own needs these. */
typedef struct cln_port {
    clinear_type type;
    uint8_t buffer; /* several may share one */
    bool repeats;   /* along a side that is longer than 1 */
    bool is_narrow; /* an output with one value for each row */
    uint8_t picker; /* 0, or 1 more than the input that gives the index of this one's row */
} cln_port;

struct cln_formula {
    uint8_t input_count, term_count, output_count;
    cln_term terms[CLN_MOST_TERMS];
    uint8_t results[CLN_MOST_OUTPUTS]; /* as a term's a */
    cln_port ports[CLN_MOST_PORTS];    /* the inputs, and then the outputs */
};

/* The inputs of a product's ending. */
enum { CLN_OWN_SUM, CLN_GATE_SUM, CLN_FIRST_SIDE, CLN_SIDES = 2 };

/* The ending that adds one side. */
extern const cln_formula cln_one_addition;

/* How one of an ending's sides lies along y. */
typedef enum cln_spread {
    CLN_UNUSED,
    CLN_ONE_ROW,
    CLN_ROW_FOR_EACH_EXPERT,
    CLN_ONE_COLUMN,
    CLN_LIKE_Y,
    CLN_Y_ITSELF
} cln_spread;

static inline size_t cln_port_count(const cln_formula *formula)
{
    return (size_t)formula->input_count + formula->output_count;
}

size_t cln_sum_count(const cln_formula *formula);
size_t cln_buffer_count(const cln_formula *formula);

/* Two for each term. They are arguments, so that formulas which differ only in them share a
 * program. */
void cln_list_parameters(const cln_formula *formula, float *parameters);

/* For a program of its own, whose arguments have their sizes. Returns the work-groups. */
uint64_t cln_share_out_rows(const cln_kernel *kernel, const cln_job *job,
                            cln_formula_arguments *is);

/* For cl/product/output.cl. */
void cln_write_ending(const cln_formula *ending, cln_text *text);

/* Its `step` is the values that a lane takes at once. */
cln_needs_fn cln_formula_needs;
cln_write_fn cln_write_formula;

#endif
