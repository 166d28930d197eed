/* Follows one primitive, and asks it whether its branch agrees with its portable definition. */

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
    uint count = 0;
    for (uint turn = 0; turn < turns; turn++) {
#if probes_images
        count += all(CELL_OF(SCRATCH_START, turn) == cells[turn]);
#else
        uint seed = 2 * (turn * LANES + get_local_id(0));
        count += agrees(scrambled(turn, seed), scrambled(turn, seed + 1), &exchange);
#endif
    }
    if (turns)
        counts[get_local_id(0)] = count;
}
