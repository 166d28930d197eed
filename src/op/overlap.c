#include "op/overlap.h"

#include "base/sizes.h"

#include <stdlib.h>

/* A piece by its real address. Where its lines are evenly spaced, `pitch` is how far apart. */
typedef struct {
    const cln_operand *operand;
    uintptr_t space;
    uint64_t begin, end, pitch;
    bool one_line;
} span;

static int by_address(const void *left, const void *right)
{
    const span *a = left, *b = right;
    if (a->space != b->space)
        return a->space < b->space ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static uint64_t line_step(const cln_operand *operand)
{
    return operand->step[operand->line_axis];
}

static span span_of(const cln_problem *problem, const cln_operand *operand, const cln_piece *piece)
{
    uint64_t begin = piece->facts.origin + piece->offset;
    bool stacked = problem->whole.end[operand->stack_axis] > 1;
    uint64_t pitch =
        line_step(operand) || !stacked ? line_step(operand) : operand->step[operand->stack_axis];
    bool even = pitch && operand->piece_count == 1 &&
                (!stacked || operand->step[operand->stack_axis] % pitch == 0);
    return (span){operand,
                  (uintptr_t)piece->facts.space,
                  begin,
                  begin + piece->end - piece->begin,
                  even ? pitch : 0,
                  pitch == 0 && operand->piece_count == 1};
}

/* Different columns of one wider matrix interleave without touching, as in a blocked factorization.
 */
static bool interleave(const span *first, const span *second)
{
    uint64_t pitch = first->one_line ? second->pitch : first->pitch;
    if (pitch == 0 || (!second->one_line && second->pitch != pitch))
        return false;
    uint64_t shift = (second->begin - first->begin) % pitch;
    return shift >= first->operand->line_bytes && shift + second->operand->line_bytes <= pitch;
}

static clinear_status check_spans(const span *spans, size_t count, const cln_operand *y,
                                  clinear_error *error)
{
    for (const span *a = spans; a < spans + count; a++) {
        for (const span *b = a + 1; b < spans + count && b->space == a->space && b->begin < a->end;
             b++) {
            if (a->operand == y && b->operand == y)
                return CLN_INVALID(error, "two chunks of y overlap");
            if ((a->operand == y || b->operand == y) && !interleave(a, b))
                return CLN_INVALID(error, "y overlaps %s",
                                   (a->operand == y ? b : a)->operand->name);
        }
    }
    return CLINEAR_OK;
}

/* The matrices of a batch either follow one another or have their lines side by side. */
static bool batch_is_disjoint(const cln_problem *problem, const cln_operand *y)
{
    uint64_t batch = problem->whole.end[CLN_BATCH], lines = problem->whole.end[y->line_axis];
    uint64_t step = y->step[CLN_BATCH];
    return batch == 1 || step >= (lines - 1) * line_step(y) + y->line_bytes ||
           (step >= y->line_bytes && line_step(y) >= (batch - 1) * step + y->line_bytes);
}

clinear_status cln_check_overlaps(const cln_problem *problem, clinear_error *error)
{
    const cln_operand *y = &problem->operands[CLN_Y];
    if (!batch_is_disjoint(problem, y))
        return CLN_INVALID(error, "the matrices of y overlap: see its batch stride and its flags");

    size_t count = 0;
    for (cln_role role = 0; role < CLN_ROLES; role++)
        count += problem->operands[role].piece_count;
    span *spans = calloc(count, sizeof *spans), *next = spans;
    if (!spans)
        return CLN_NO_MEMORY(error);
    for (const cln_operand *operand = problem->operands; operand < problem->operands + CLN_ROLES;
         operand++)
        for (size_t i = 0; i < operand->piece_count; i++)
            *next++ = span_of(problem, operand, &operand->pieces[i]);
    qsort(spans, count, sizeof *spans, by_address);
    clinear_status status = check_spans(spans, count, y, error);
    free(spans);
    return status;
}
