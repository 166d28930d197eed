/* Operands may interleave without touching, as the columns of one matrix do in a blocked
 * factorization. So where two pieces share a range of addresses, their lines are compared. */
#include "op/overlap.h"

#include "base/sizes.h"

#include <stdlib.h>

/* Lines begin at outer.stride * i + inner.stride * j, counted from the operand's first byte. */
typedef struct {
    uint64_t count, stride;
} repeat;

typedef struct {
    repeat outer, inner; /* the outer stride is the larger */
    uint64_t length;
} lattice;

/* A piece by its real address. */
typedef struct {
    const cln_operand *operand;
    lattice lines;
    uintptr_t space;
    uint64_t begin, end;
    uint64_t position; /* of `begin`, in the operand */
} region;

static repeat repeat_along(const cln_problem *problem, const cln_operand *operand, cln_axis axis)
{
    uint64_t count = problem->whole.end[axis], stride = operand->stride[axis];
    return count > 1 && stride > 0 ? (repeat){count, stride} : (repeat){1, 0};
}

static lattice lattice_of(const cln_problem *problem, const cln_operand *operand)
{
    repeat stack = repeat_along(problem, operand, operand->stack_axis),
           line = repeat_along(problem, operand, operand->line_axis);
    return stack.stride > line.stride ? (lattice){stack, line, operand->line_bytes}
                                      : (lattice){line, stack, operand->line_bytes};
}

/* The repeats of something `length` bytes long that reach into the bytes from `low` to `high`. */
typedef struct {
    uint64_t first, end;
} indices;

static indices reaching(repeat along, uint64_t length, uint64_t low, uint64_t high)
{
    if (along.count == 1)
        return (indices){0, low < length};
    return (indices){low < length ? 0 : (low - length) / along.stride + 1,
                     cln_min(along.count, cln_div_up(high, along.stride))};
}

typedef bool line_test(const void *data, uint64_t begin, uint64_t end);

/* Whether `test` holds for any of the region's lines, as far as they lie between two addresses. */
static bool any_line(const region *in, uint64_t begin, uint64_t end, line_test *test,
                     const void *data)
{
    const lattice *lines = &in->lines;
    uint64_t origin = in->begin - in->position, low = begin - origin, high = end - origin;
    uint64_t inner_bytes = (lines->inner.count - 1) * lines->inner.stride + lines->length;
    for (indices i = reaching(lines->outer, inner_bytes, low, high); i.first < i.end; i.first++) {
        uint64_t start = i.first * lines->outer.stride;
        indices j = reaching(lines->inner, lines->length, low - cln_min(low, start), high - start);
        for (; j.first < j.end; j.first++) {
            uint64_t line = start + j.first * lines->inner.stride;
            if (test(data, origin + cln_max(line, low),
                     origin + cln_min(line + lines->length, high)))
                return true;
        }
    }
    return false;
}

static bool is_any(const void *data, uint64_t begin, uint64_t end)
{
    (void)data, (void)begin, (void)end;
    return true;
}

static bool is_used_by(const void *other, uint64_t begin, uint64_t end)
{
    return any_line(other, begin, end, is_any, NULL);
}

static uint64_t common_divisor(uint64_t a, uint64_t b)
{
    return b ? common_divisor(b, a % b) : a;
}

/* The usual case, without a walk: all strides are multiples of a pitch, which each has a part of.
 */
static bool keep_to_own_columns(const region *a, const region *b)
{
    uint64_t pitch = common_divisor(common_divisor(a->lines.outer.stride, a->lines.inner.stride),
                                    common_divisor(b->lines.outer.stride, b->lines.inner.stride));
    if (pitch == 0)
        return false;
    uint64_t shift = (b->begin - a->begin + a->position + (pitch - b->position % pitch)) % pitch;
    return shift >= a->lines.length && shift + b->lines.length <= pitch;
}

/* `b` begins within `a`. */
static bool touch(const region *a, const region *b)
{
    return !keep_to_own_columns(a, b) &&
           any_line(a, b->begin, cln_min(a->end, b->end), is_used_by, b);
}

static int by_address(const void *left, const void *right)
{
    const region *a = left, *b = right;
    if (a->space != b->space)
        return a->space < b->space ? -1 : 1;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

static clinear_status check_regions(const region *regions, size_t count, const cln_operand *written,
                                    clinear_error *error)
{
    for (const region *a = regions; a < regions + count; a++) {
        for (const region *b = a + 1;
             b < regions + count && b->space == a->space && b->begin < a->end; b++) {
            if ((a->operand != written && b->operand != written) || !touch(a, b))
                continue;
            if (a->operand == b->operand)
                return CLN_INVALID(error, "two chunks of %s overlap", written->name);
            return CLN_INVALID(error, "%s overlaps %s", written->name,
                               (a->operand == written ? b : a)->operand->name);
        }
    }
    return CLINEAR_OK;
}

/* Lines repeat evenly, so it is enough to hold the first line of each outer repeat against the
 * lines of the first. */
static bool meets_itself(lattice lines)
{
    if (lines.inner.count > 1 && lines.inner.stride < lines.length)
        return true;
    for (uint64_t i = 1; i < lines.outer.count; i++) {
        uint64_t start = i * lines.outer.stride;
        indices met = reaching(lines.inner, lines.length, start, start + lines.length);
        if (met.first < met.end)
            return true;
        if (met.first >= lines.inner.count || lines.inner.count == 1)
            break;
    }
    return false;
}

clinear_status cln_check_overlaps(const cln_problem *problem, clinear_error *error)
{
    const cln_operand *y = &problem->operands[CLN_Y];
    bool shared = problem->whole.end[y->stack_axis] > 1 && y->stride[y->stack_axis] == 0;
    if (shared || meets_itself(lattice_of(problem, y)))
        return CLN_INVALID(error, "the matrices of y overlap: see its batch stride and its flags");

    size_t count = 0;
    for (cln_role role = 0; role < CLN_ROLES; role++)
        count += problem->operands[role].piece_count;
    region *regions = calloc(count, sizeof *regions), *next = regions;
    if (!regions)
        return CLN_NO_MEMORY(error);
    for (const cln_operand *operand = problem->operands; operand < problem->operands + CLN_ROLES;
         operand++) {
        for (size_t i = 0; i < operand->piece_count; i++) {
            const cln_piece *piece = &operand->pieces[i];
            uint64_t begin = piece->facts.origin + piece->offset;
            *next++ =
                (region){operand, lattice_of(problem, operand),      (uintptr_t)piece->facts.space,
                         begin,   begin + piece->end - piece->begin, piece->begin};
        }
    }
    qsort(regions, count, sizeof *regions, by_address);
    clinear_status status = check_regions(regions, count, y, error);
    if (status == CLINEAR_OK && cln_has(problem, CLN_SCRATCH))
        status = check_regions(regions, count, &problem->operands[CLN_SCRATCH], error);
    free(regions);
    return status;
}
