/* Built programs on disk. Trouble here costs time, never an answer, so nothing reports a status. */
#ifndef CLN_BINARIES_H
#define CLN_BINARIES_H

#include "device/device.h"

/* When the folder outgrows this, the programs least recently used are removed. */
enum { CLN_BINARIES_LIMIT = 128 << 20 };

/* A program still to be built, or NULL if the folder has no sound binary under `key`. */
cl_program cln_binary_load(const cln_device *device, const char *folder, uint64_t key);

/* False if the driver gives no binary, or if the folder cannot be written. Either is logged. */
bool cln_binary_save(const cln_device *device, const char *folder, uint64_t key,
                     cl_program program);

bool cln_binary_exists(const char *folder, uint64_t key);

#endif
