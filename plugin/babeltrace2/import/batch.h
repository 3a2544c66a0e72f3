/*
 * A batch holds the events that an importer's reader has made and the source component has yet to
 * send, and owns their texts. An event's `process` need only be unique within its file.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#include "analysis/order/event.h"

struct batch {
	GArray *events; /* struct event */
	/* Private. */
	GStringChunk *texts;
	GHashTable
		*name_ids; /* of every name and stack defined so far, even before a batch_clear() */
};

struct batch *batch_new(void);
void batch_free(struct batch *batch);

/* Drops the events and their texts. */
void batch_clear(struct batch *batch);

/* The event's texts must come from batch_text(), or be static. */
void batch_add(struct batch *batch, const struct event *event);

/* A copy that lasts as long as the events, cut to NAME_MAX_BYTES. NULL if the text is empty. */
const char *batch_text(struct batch *batch, const char *text, size_t length);

/* batch_text() for a null-terminated text, which may be NULL. */
const char *batch_string(struct batch *batch, const char *text);

/* Returns the id of a name. For a new name, it first adds the event that defines it. */
uint64_t batch_name(struct batch *batch, uint64_t process, const char *text, size_t length);

/* batch_name() for an API function, without a version suffix as in "cudaMemcpy_v3020". */
uint64_t batch_call_name(struct batch *batch, uint64_t process, const char *text, size_t length);

/* Gives an EVENT_STACK its id, and returns that. It adds the event if the stack is new. */
uint64_t batch_stack(struct batch *batch, struct event *stack);

G_GNUC_PRINTF(4, 5)
void batch_notice(struct batch *batch, uint64_t process, enum notice_kind kind, const char *format,
		  ...);

/* How PyTorch names the range of a training step, before its number. */
#define STEP_PREFIX "ProfilerStep#"
