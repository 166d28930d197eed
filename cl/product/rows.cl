/* The rows of w that one lane of a team walks along: every N_LANES-th of its tile. */

#define OF_EACH_MATRIX (N_EACH / MATRICES)
#define ADDRESSES (W_STRIDE ? MATRICES : N_EACH)

typedef struct {
    Row at[ADDRESSES];
} Rows;

INLINE void find_rows(const Product *p, uint n_lane, Rows *rows)
{
    UNROLLED (uint address = 0; address < ADDRESSES; address++) {
        uint j = W_STRIDE ? address * OF_EACH_MATRIX : address;
        uint column = p->tile_column + j % OF_EACH_MATRIX * N_LANES + n_lane;
        if (j < OF_EACH_MATRIX)
            rows->at[address] = row_from(p, p->w, column);
        else
            rows->at[address] = row_from(p, p->gate, column);
    }
}

/* With the row stride built in, one address serves all of a lane's rows in a matrix. */
INLINE Row row_of(const Rows *rows, uint j)
{
    return move_row(rows->at[W_STRIDE ? j / OF_EACH_MATRIX : j],
                    (size_t)(j % OF_EACH_MATRIX) * N_LANES * W_STRIDE, W_ALIGN);
}

INLINE void move_rows(const Product *p, Rows *rows, uint count)
{
    UNROLLED (uint j = 0; j < ADDRESSES; j++)
        rows->at[j] = w_advance(p, rows->at[j], count);
}
