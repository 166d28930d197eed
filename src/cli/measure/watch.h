/* A driver call cannot be interrupted, so an alarm speaks up when one takes too long. */
#ifndef CLI_WATCH_H
#define CLI_WATCH_H

/* Says on stderr what the command is still waiting for, after a minute. */
void cli_watch(const char *action, const char *kernel);

void cli_watch_end(void);

#endif
