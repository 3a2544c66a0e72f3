/*
 * A traced process in the live view: what it has delivered, and which of its time is still unknown.
 */
#pragma once

#include "analysis/live/device_table.h"
#include "analysis/order/event.h"

enum live_process_state {
	PROCESS_NEW,
	PROCESS_TRACING,
	PROCESS_OFF,	/* ended, untraceable, or between two windows of its duty cycle */
	PROCESS_SILENT, /* dead, suspended, or its session was stopped */
};

struct live_process {
	struct device_table *devices; /* weak */
	GHashTable *comm_kernels;     /* weak: the ids of their names */
	enum live_process_state state;
	uint64_t pid;
	char *program, *host;
	GHashTable *gpus;    /* its number for a device -> struct gpu *, weak */
	GHashTable *notices; /* the texts that have been shown */
	bool defined, has_watermark, has_work, has_duty_cycle, too_many_gpus;
	int64_t watermark_ns, incomplete_until_ns;
	int64_t alive_ns;	/* when it last showed that it is tracing, or else was first met */
	int64_t blind_until_ns; /* it does not know of all that ran before this */
	int64_t ended_ns;
	uint64_t batch, batch_records;
	int64_t first_work_ns;	  /* of the records since its last watermark */
	uint64_t unfinished_said; /* the correlation id */
	/* Items wait here until it has named its devices, and it is NULL from then on. */
	GArray *early_items;
	int64_t early_since_ns;
};

struct live_process *live_process_new(struct device_table *devices, GHashTable *comm_kernels,
				      int64_t now_ns);
void live_process_free(void *process);

/* Whether a view has any use for the event. */
bool live_process_wants(const struct event *event);

/* Takes such an event, delivered at `now_ns`. */
void live_process_take(struct live_process *process, const struct event *event, int64_t now_ns);

/* Some of the work that it had not yet delivered may be missing, up to that time. */
void live_process_mark_incomplete(struct live_process *process, int64_t until_ns);

/* Notices that it has been silent for too long, or has not named its devices for too long. */
void live_process_tick(struct live_process *process, int64_t now_ns);

/* Lowers `known_ns` and sets `awaited` of the devices that it may be using. */
void live_process_hold(const struct live_process *process);

/* The view ends: what it still holds back will not be seen. */
void live_process_finish(struct live_process *process);
