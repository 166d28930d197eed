#include "kernels/operators.h"

#include <string.h>

#define PLAIN(name, expression) {#name, #expression, NULL, false},
#define COMMUTING(name, expression) {#name, #expression, NULL, true},
#define SUMMING(name, expression, summed) {#name, #expression, #summed, false},

const cln_operator cln_operators[] = {CLN_OPERATORS(PLAIN, COMMUTING, SUMMING)};

cln_operator_id cln_operator_named(const char *name)
{
    cln_operator_id id = 0;
    while (id < CLN_OPERATOR_COUNT && strcmp(cln_operators[id].name, name) != 0)
        id++;
    return id;
}
