/* From what a driver reports to the class and the limits that the choice of kernel goes by. */
#ifndef CLN_LIMITS_H
#define CLN_LIMITS_H

#include "device/properties.h"
#include "select/kernel.h"

cln_limits cln_limits_of(const cln_properties *device);

#endif
