/* The functions of ggml that the plug-in calls. It is not linked to them, since one build serves
 * whichever ggml loads it: it defines each itself, to pass the call on. */
#ifndef PLUGIN_IMPORTS_H
#define PLUGIN_IMPORTS_H

/* Finds them through a handle for dlsym. Returns NULL, or the name of one that is missing. */
const char *plugin_import(void *ggml);

#endif
