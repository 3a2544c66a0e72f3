/* The few fields of a JSON report on which `record` and `doctor` base their messages. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct findings {
	bool nothing_recorded;
	bool complete;
	bool lacks_end;	     /* of some process */
	GHashTable *endings; /* owned: the wait status, by pid, of those that wrote one but 0 */
	GArray *excerpts;    /* owned: the pid_t of each whose start and end are not in the trace */
	int64_t lost_events, untimed, without_call, before_call;
	int64_t kernels, copies, memsets; /* of all devices */
	char *device;			  /* owned: the first one's name, or NULL */
	char *notes;			  /* owned: one a line; may be empty */
} Findings;

/* The caller owns the result. */
struct findings *findings_load(const char *path, GError **error);

/* Stands for a trace without events, which has no report. The caller owns the result. */
struct findings *findings_of_nothing(void);

void findings_free(struct findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)
