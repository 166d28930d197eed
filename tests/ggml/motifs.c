#include "ggml/motifs.h"

#include "ggml/rig.h"

static const motif *const families[] = {motifs_of_attention, motifs_of_products, motifs_of_formulas,
                                        motifs_of_experts,   motifs_of_heads,    motifs_of_hybrids};

const motif *motif_at(int index)
{
    for (int i = 0; i < COUNT(families); i++)
        for (const motif *each = families[i]; each->write; each++)
            if (index-- == 0)
                return each;
    return NULL;
}

int motif_count(void)
{
    int count = 0;
    while (motif_at(count))
        count++;
    return count;
}
