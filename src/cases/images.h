/* Images, and the windows that cases move over them. */
#ifndef CLN_IMAGES_H
#define CLN_IMAGES_H

#include "cases/case.h"

/* It has at least so many places, and another step, spread and padding along each side. */
cln_window cln_small_window(uint32_t sides, uint64_t places, clinear_type type);

/* As models have it, over a square or a line, and with at least so many places. */
cln_window cln_lifesize_window(cln_taps taps, uint64_t places, clinear_type type);

/* An array for images that it unfolds to rows of at least this length. */
cln_sketch cln_images_for(const cln_window *window, clinear_type type, uint64_t length,
                          uint64_t count);

/* NaN in the padding. */
float cln_unfolded_value(const cln_window *window, const cln_array *images, uint64_t image,
                         uint64_t row, uint64_t column);

#endif
