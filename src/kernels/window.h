/* The host's side of cl/base/window.cl. */
#ifndef CLN_WINDOW_H
#define CLN_WINDOW_H

#include "base/sizes.h"
#include "kernels/kernel.h"

static inline uint64_t cln_window_taps(const cln_window *window)
{
    return (uint64_t)window->x.taps.count * window->y.taps.count * window->z.taps.count;
}

static inline uint64_t cln_window_places(const cln_window *window)
{
    return (uint64_t)window->x.places.count * window->y.places.count * window->z.places.count;
}

/* 0 if it is no window. */
static inline uint32_t cln_window_sides(const cln_window *window)
{
    const cln_window_side *z = &window->z;
    return !z->taps.count ? 0 : z->taps.count > 1 || z->places.count > 1 || z->padding ? 3 : 2;
}

/* The offset of the image's last pixel, where its unfolded rows have this length. */
static inline uint64_t cln_window_reach(const cln_window *window, uint64_t length)
{
    return (uint64_t)(window->x.size - 1) * window->x.stride +
           (uint64_t)(window->y.size - 1) * window->y.stride +
           (uint64_t)(window->z.size - 1) * window->z.stride +
           (cln_div_up(length, cln_window_taps(window)) - 1) * window->channel_stride;
}

#endif
