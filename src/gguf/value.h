/* One value of the metadata. */
#ifndef CLN_VALUE_H
#define CLN_VALUE_H

#include "gguf/cursor.h"

#include <clinear_gguf.h>

#include <stdbool.h>

/* Reads a type and its value. All of an array is checked, so its items can later be trusted. */
clinear_status cln_read_value(cln_cursor *cursor, clinear_value *value);

bool cln_is_integer(const clinear_value *value);

#endif
