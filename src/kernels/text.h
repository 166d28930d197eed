/* The text of a program: its constants, and then embedded files of cl/. */
#ifndef CLN_TEXT_OF_PROGRAMS_H
#define CLN_TEXT_OF_PROGRAMS_H

#include "base/error.h"
#include "device/programs.h"
#include "kernels/kernel.h"

enum { CLN_MOST_PARTS = 48 };

/* It points into itself, and so cannot be copied. What comes before its first file must tell it
 * from every other program. */
struct cln_text {
    cln_source source;
    const char *parts[CLN_MOST_PARTS];
    char title[2 * CLN_KERNEL_NAME_SIZE];
    char printed[6144];
    size_t printed_size;
    bool is_printing, has_files;
};

/* The title is the first line's comment. */
void cln_text_begin(cln_text *text, const char *entry, uint32_t lanes, const char *title, ...)
    CLN_PRINTF(4);

void cln_text_print(cln_text *text, const char *format, ...) CLN_PRINTF(2);
void cln_text_define(cln_text *text, const char *name, uint64_t value);

/* Text of any length, which must last as long as the program's. */
void cln_text_quote(cln_text *text, const char *quoted);

/* M_LANES, N_EACH and so on. */
void cln_text_define_parameters(cln_text *text, const cln_parameters *is);

/* The macros that switch them on. */
void cln_text_define_branches(cln_text *text, const cln_branches *chosen);

/* As in ("decode", "words"). The first file comes after those that every program has. */
void cln_text_include(cln_text *text, const char *folder, const char *name);

#endif
