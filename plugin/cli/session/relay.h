/* An lttng-relayd of our own, on free ports of the loopback interface and on no other. */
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

/* Gives readers a few seconds to take the rest. Any process of ours may call this. */
void relay_stop(struct relay *relay);
