/* A process of a live view: what it has written, and what it may still hold back. */
#pragma once

#include "analysis/event.h"
#include "analysis/live/board.h"

enum member_state {
	MEMBER_NEW,
	MEMBER_TRACING,
	MEMBER_OFF,    /* ended, untraceable, or between two windows of its duty cycle */
	MEMBER_SILENT, /* dead, suspended, or its session was stopped */
};

struct member {
	struct board *board;	  /* weak */
	GHashTable *comm_kernels; /* weak: the ids of their names */
	enum member_state state;
	uint64_t pid;
	char *program, *host;
	GHashTable *gpus;    /* its number for a device -> struct gpu *, weak */
	GHashTable *notices; /* the texts that have been shown */
	bool defined, has_watermark, has_work, has_duty_cycle, too_many_gpus;
	int64_t watermark_ns, doubt_until_ns;
	int64_t heard_ns;	/* when it last showed that it is tracing, or else was first met */
	int64_t blind_until_ns; /* it does not know of all that ran before this */
	int64_t ended_ns;
	uint64_t batch, batch_records;
	int64_t first_work_ns;	  /* of the records since its last watermark */
	uint64_t unfinished_said; /* the correlation id */
	/* Pieces wait here until it has named its devices, and it is NULL from then on. */
	GArray *inbox;
	int64_t inbox_since_ns;
};

struct member *member_new(struct board *board, GHashTable *comm_kernels, int64_t now_ns);
void member_free(void *member);

/* Whether a view has any use for the event. */
bool member_wants(const struct event *event);

/* Takes such an event, delivered at `now_ns`. */
void member_take(struct member *member, const struct event *event, int64_t now_ns);

/* Some of the work that it had not yet delivered may be missing, up to that time. */
void member_doubt(struct member *member, int64_t until_ns);

/* Notices that it has been silent for too long, or has not named its devices for too long. */
void member_tick(struct member *member, int64_t now_ns);

/* Lowers `known_ns` and sets `awaited` of the devices that it may be using. */
void member_hold(const struct member *member);

/* The view ends: what it still holds back will not be seen. */
void member_finish(struct member *member);
