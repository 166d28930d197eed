/* A case is one operation on random data. A small one has an answer, which the host works out. One
 * of a model's size is there to be timed, and may take a kernel's results for its answer. */
#ifndef CLN_CASE_H
#define CLN_CASE_H

#include "device/commands.h"
#include "kernels/formula.h"
#include "kernels/preferences.h"

/* The parts of a context that a case needs. */
typedef struct cln_venue {
    cln_programs *programs;
    const cln_profile *profile;
    cln_preferences *preferences;
    cln_submission *submission;
} cln_venue;

/* Of a convolution of images, which moves by `step` pixels. */
typedef struct cln_taps {
    unsigned across, down, step;
} cln_taps;

/* What a case is made from. Each operation reads its own fields. */
typedef struct cln_work {
    cln_job job;
    unsigned turn; /* which of the operation's small cases */

    /* A model's sizes. Without tokens, the case is small. */
    uint64_t tokens, heads, cells, experts;
    uint64_t width; /* of the values that are blended */
    cln_taps taps;  /* zeros for those of a small case */

    /* A product's. */
    clinear_type x_type, y_type;
    clinear_activation activation;
    const cln_formula *ending;
    cln_spread sides[CLN_SIDES];
    bool has_gate, picks_rows;
} cln_work;

enum { CLN_MOST_ARRAYS = 24 };

/* An array that is to be. A size that is left at 0 is 1. */
typedef struct cln_sketch {
    clinear_type type;
    uint64_t size[4];
    uint64_t row_alignment, copies; /* the second lie on the device, `bytes` apart */
    bool is_output;
} cln_sketch;

typedef struct cln_array {
    cln_tensor is;
    cln_sketch sketch;
    uint64_t offset, bytes, count; /* the last is of values */
    uint8_t *host;
    /* Packed, and only where there is an answer. An output's are what it should hold, or NaN for
     * anything; and then how far each may be off. */
    float *values, *allowed;
} cln_array;

typedef struct cln_case {
    cln_venue venue;
    cln_work work;
    uint64_t random;
    cln_array arrays[CLN_MOST_ARRAYS];
    size_t count;
    uint64_t bytes;
    cl_mem buffer;  /* of all arrays */
    cl_mem scratch; /* of a product */
    union {
        unsigned first_group;
        cln_attention attention;
        cln_raw_attention raw; /* which opens with that */
        cln_blending blending;
        cln_heads heads;
        cln_formula_arguments formula;
        cln_softmax softmax;
        cln_argsort argsort;
        cln_choice_of_experts choice;
        cln_grouping grouping;
        cln_copy copy;
        cln_join join;
        cln_convolution convolution;
        cln_slide slide;
        cln_recurrence recurrence;
        cln_time_mix time_mix;
        cln_accumulation accumulation;
        cln_ramp ramp;
        cln_unfolding unfolding;
        cln_sweep sweep;
        cln_splat splat;
        cln_resampling resampling;
    } is;
    cln_commands commands;
    double share; /* of the work, that the commands do: above 1 if they repeat it */
} cln_case;

/* Close it, whatever happens. */
void cln_case_begin(cln_case *own, cln_venue venue, const cln_work *work);
void cln_case_close(cln_case *own);

static inline bool cln_is_small(const cln_case *own)
{
    return own->work.tokens == 0;
}

/* ---- Making one: add its arrays, fill them, change what must not be random, and upload ------- */

cln_array *cln_case_add(cln_case *own, cln_sketch sketch);
#define CLN_INPUT(own, type, ...) cln_case_add(own, (cln_sketch){type, .size = {__VA_ARGS__}})
#define CLN_OUTPUT(own, type, ...)                                                                 \
    cln_case_add(own, (cln_sketch){type, {__VA_ARGS__}, .is_output = true})

/* CLINEAR_UNSUPPORTED if they outgrow an allocation. */
clinear_status cln_case_fill(cln_case *own, clinear_error *error);
clinear_status cln_case_upload(cln_case *own, clinear_error *error);

/* Into an input of a plain type, or of indices. */
void cln_put(cln_array *array, uint64_t index, float value);

/* Each of the first `count` values gets one of the numbers below that, times `step`. */
void cln_shuffle(cln_case *own, cln_array *array, uint64_t first, uint64_t count, float step);

static inline float *cln_row(const cln_array *array, uint64_t second, uint64_t third)
{
    return array->values + (third * array->is.size[1] + second) * array->is.size[0];
}

/* What storing a value as this type may cost, as a share of the largest near it. */
float cln_rounding_of(clinear_type type);

/* Lets each output be off by so much of the largest, and by that. */
void cln_allow(cln_array *array, float share);

/* ---- Running one, once it has commands ------------------------------------------------------- */

/* Poisons the outputs first. If it `adopts` them, they become the answer. */
clinear_status cln_case_check(cln_case *own, bool adopts, bool *is_right, clinear_error *error);

static inline cl_command_queue cln_queue_of(const cln_case *own)
{
    return own->venue.programs->device->trial_queue;
}

#endif
