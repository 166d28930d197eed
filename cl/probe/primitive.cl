/* Follows the primitives, and asks those that are probed whether their branches agree with their
 * portable definitions. */

/* Turn 0 has the most negative bytes. Midgard's compiler dies on a choice between wide vectors. */
INLINE Words scrambled(uint turn, uint seed)
{
    Words bits = (seed * WORDS + WORD_INDEX) * 0x9e3779b9u;
    bits = (bits ^ (bits >> 15)) * 0x85ebca6bu;
    return ((bits ^ (bits >> 13)) * min(turn, 1u)) ^ 0x80808080u;
}

/* Every lane counts the turns that agreed. The scratch holds the same as `cells`. */
KERNEL probe(global uint *counts,
#if probes_images
             SCRATCH_PARAMETER, global const uint4 *cells,
#endif
             const uint turns)
{
    local Exchange exchange;
    local float parts[LANES];
    uint count = 0;
    for (uint turn = 0; turn < turns; turn++) {
        const uint seed = 2 * (turn * LANES + get_local_id(0));
        const Words a = scrambled(turn, seed), b = scrambled(turn, seed + 1);
        uint agrees = 1;
#if probes_dot
        agrees &= dot_agrees(a, b);
#endif
#if probes_halves
        agrees &= halves_agree(a, b);
#endif
#if probes_lookup
        agrees &= lookup_agrees(a, b);
#endif
#if probes_tiles
        agrees &= tiles_agree(a, b, &exchange);
#endif
#if probes_fma16
        agrees &= fma16_agrees(a, b);
#endif
#if probes_sums
        agrees &= sums_agree(a, parts);
#endif
#if probes_images
        agrees &= all(CELL_OF(SCRATCH_START, turn) == cells[turn]);
#endif
        count += agrees;
    }
    if (turns)
        counts[get_local_id(0)] = count;
}
