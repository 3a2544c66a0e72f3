/*
 * A private LTTng relay daemon (lttng-relayd), through which a live session is read. It listens on
 * free ports of the loopback interface only.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

/* All zero is no relay. */
struct relay {
	pid_t pid;
	unsigned live_port; /* for readers */
	char url[48];	    /* for sessions */
};

/* Returns once it listens. It writes the traces that it gets below `folder`, which is absolute. */
bool relay_start(struct relay *relay, const char *folder, GError **error);

/* First gives readers a few seconds to read what is left. A watchdog may call this too. */
void relay_stop(struct relay *relay);
