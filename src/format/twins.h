/* CPU twins: each decodes one block, and is the definition that the device's decoder must meet. */
#ifndef CLN_TWINS_H
#define CLN_TWINS_H

#include <stdint.h>

typedef void cln_twin(const uint8_t *block, float *values);

cln_twin cln_twin_f32, cln_twin_f16, cln_twin_bf16;
cln_twin cln_twin_q8_0, cln_twin_q4_0, cln_twin_q4_1, cln_twin_q5_0, cln_twin_q5_1;
cln_twin cln_twin_q2_k, cln_twin_q3_k, cln_twin_q4_k, cln_twin_q5_k, cln_twin_q6_k;
cln_twin cln_twin_iq4_nl, cln_twin_iq4_xs, cln_twin_mxfp4;

cln_twin cln_twin_iq1_s, cln_twin_iq1_m, cln_twin_iq2_xxs, cln_twin_iq2_xs, cln_twin_iq2_s,
    cln_twin_iq3_xxs, cln_twin_iq3_s, cln_twin_tq1_0, cln_twin_tq2_0, cln_twin_nvfp4, cln_twin_q1_0,
    cln_twin_q2_0, cln_twin_f8_e4m3;

#endif
