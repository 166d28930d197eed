/* A plan's description once it has been checked, with every default filled in. */
#ifndef CLN_PROBLEM_H
#define CLN_PROBLEM_H

#include "device/device.h"
#include "format/format.h"
#include "kernels/formula.h"

/* The work is a box with these sides. Each operand spans three; vectors, pairs and single words
 * make up the number with CLN_ONE and CLN_TWO, which have those lengths. The device itself picks
 * along CLN_EXPERT, CLN_X_ROW and CLN_Y_ROW. */
typedef enum cln_axis {
    CLN_BATCH,
    CLN_EXPERT,
    CLN_M,
    CLN_X_ROW,
    CLN_Y_ROW,
    CLN_N,
    CLN_K,
    CLN_SPARE,  /* the words of the scratch */
    CLN_PIXELS, /* all that an x spans which is an image */
    CLN_ONE,
    CLN_TWO,
    CLN_AXES
} cln_axis;

typedef struct cln_box {
    uint64_t begin[CLN_AXES], end[CLN_AXES];
} cln_box;

static inline uint64_t cln_extent(const cln_box *box, cln_axis axis)
{
    return box->end[axis] - box->begin[axis];
}

/* The used part of a chunk. Positions count an operand's bytes as if its chunks were joined. */
typedef struct cln_piece {
    cl_mem buffer;
    cln_buffer_facts facts;
    uint64_t offset;
    uint64_t begin, end; /* positions */
} cln_piece;

typedef struct cln_operand {
    const char *name;
    const cln_format *format;
    cln_axis row_axis, column_axis;
    cln_axis stack_axis, line_axis, value_axis; /* from outermost to contiguous */
    uint64_t stride[CLN_AXES];                  /* in bytes; along value_axis, for a block */
    uint64_t line_bytes;
    cln_piece *pieces; /* none if the operand is absent or is not read */
    size_t piece_count;
} cln_operand;

/* In the order of the kernel's arguments, of which most programs take only the first. */
typedef enum cln_role {
    CLN_X,
    CLN_W,
    CLN_Y,
    CLN_BIAS,
    CLN_RESIDUAL,
    CLN_GATE,
    CLN_VECTOR, /* the weights of a norm, or the addend of a summed batch */
    CLN_CONDITION,
    CLN_EXPERTS,
    CLN_ROWS,
    CLN_SCRATCH,
    CLN_ROLES
} cln_role;

/* What a graph may fuse into a product, beyond what a description can say. No sum may be cut. */
typedef struct cln_fused {
    /* NULL, or what takes the place of the epilogue. Its sides are the bias and the residual. */
    const cln_formula *ending;
    cln_spread sides[CLN_SIDES];
    /* The weights of an RMS norm that x goes through. They are aligned to 16 bytes, and k to 32. */
    clinear_operand vector;
    float epsilon;
    /* Products of one row are added up, and then the vector if there is one. There is no norm or
     * gate then, each operand lies in one chunk, and each id is an expert's. */
    bool sums_batch;
    /* Unless this has no taps, x is an image in one chunk, which it unfolds. */
    cln_window window;
} cln_fused;

typedef struct cln_problem {
    clinear_plan_desc desc;
    cln_fused fused;
    const cln_numerics *numerics;
    cln_branches branches;  /* the planner finds them, if the numerics may round */
    uint64_t scratch_bytes; /* the caller's, or the most that the plan may allocate */
    float alpha;
    bool gated;
    cln_box whole;
    cln_operand operands[CLN_ROLES];
} cln_problem;

/* What the caller calls the three matrices, for messages. */
typedef struct cln_names {
    const char *x, *w, *y;
} cln_names;

#define CLN_USUAL_NAMES ((cln_names){"x", "w", "y"})

/* `fused` may be NULL. Free the problem even if this fails. */
clinear_status cln_problem_read(const cln_device *device, const clinear_plan_desc *desc,
                                const cln_fused *fused, cln_names names, cln_problem *problem,
                                clinear_error *error);
void cln_problem_free(cln_problem *problem);

static inline bool cln_has(const cln_problem *problem, cln_role role)
{
    return problem->operands[role].piece_count > 0;
}

static inline bool cln_is_empty(const cln_problem *problem)
{
    return problem->desc.m == 0 || problem->desc.n == 0;
}

#endif
