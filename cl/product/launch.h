/* What the host tells a kernel about one launch. Both sides compile this file, after base/facts.h.
 */
#ifndef CLN_LAUNCH_H
#define CLN_LAUNCH_H

/* Where the launch's part of an operand lies in its buffer. All count bytes. */
typedef struct {
    cln_wide offset, batch_stride;
    unsigned int row_stride, column_stride;
} cln_view;

/* The launch's share of something that the device picks from. */
typedef struct {
    unsigned int first, count;
} cln_range;

enum {
    CLN_ENDS_SUM = 1 << 0, /* no later launch adds to these outputs */
    CLN_HAS_BIAS = 1 << 1,
    CLN_HAS_RESIDUAL = 1 << 2,
    CLN_HAS_CONDITION = 1 << 3,
    CLN_HAS_EXPERTS = 1 << 4,
    /* A gate in two launches waits in y. */
    CLN_LEAVES_GATE = 1 << 5,
    CLN_FINDS_GATE = 1 << 6,
    /* What y holds stands in for the bias; or, shifted once more, for the residual. */
    CLN_SIDE_IS_Y = 1 << 7,
    CLN_HAS_VECTOR = 1 << 9
};

enum { CLN_MOST_ENDING_TERMS = 4 };

typedef struct {
    unsigned int m, n, k;
    unsigned int flags;
    cln_view x, y, w, bias, residual, gate, rows;
    unsigned int skipped; /* weights at the start of each row's first block that are not ours */
    unsigned int first_row, first_column; /* of y, in the whole product */
    cln_range experts, x_rows, y_rows;
    unsigned int bias_type, residual_type;
    float alpha, beta, epsilon;
    float parameters[2 * CLN_MOST_ENDING_TERMS];
    cln_wide vector_offset, condition_offset, experts_offset;
    cln_wide ragged_offset; /* of the word in which w's buffer ends */
    cln_wide scratch_offset;
#if !defined WINDOW_SIDES || WINDOW_SIDES /* each byte of arguments costs the host time */
    cln_window window;
#endif
} cln_launch;

/* x in the scratch: see pairs.cl. */
enum { CLN_STRIP_ROWS = 8, CLN_STRIP_STEP = 64 };
#define CLN_STRIP_BYTES(k)                                                                         \
    ((((k) + CLN_STRIP_STEP - 1) / CLN_STRIP_STEP * CLN_STRIP_ROWS + 1) * 2 * CLN_STRIP_STEP)

/* In `crew`. A second stage saves a barrier, unless w's stage needs that too. Two take at most
 * 32 KiB. */
#define CLN_X_STAGES(stages_w, cells) (!(stages_w) && (cells) <= 1024 ? 2 : 1)

/* x in the scratch, in cells of 16 bytes for each slice: see levels.cl. */
#define CLN_LEVEL_CELLS(bytes) (2 * (bytes) + 1)

/* The cells of 16 that so many bytes may touch, and the odd pitch that spreads rows of them over
 * the memory banks, with room for a stagger: see stage.cl. */
#define CLN_STAGGERS(block_bytes) ((block_bytes) % 8 != 0)
#define CLN_STAGE_CELLS(bytes) (((bytes) + 30) / 16)
#define CLN_STAGE_PITCH(bytes, block_bytes)                                                        \
    ((CLN_STAGE_CELLS(bytes) + CLN_STAGGERS(block_bytes)) | 1)

#endif
