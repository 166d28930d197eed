/* Whether the program's ggml has the structs of the plug-in's headers. Forks, and commits between
 * two releases, may differ under one number. */
#ifndef PLUGIN_LAYOUT_H
#define PLUGIN_LAYOUT_H

/* The name of one that differs, or NULL. It follows no pointer that it has not checked. */
const char *plugin_changed_struct(void);

#endif
