/* The devices of a live view, each with its series and how far its rows have been written. */
#pragma once

#include "analysis/live/view.h"

/*
 * Work that was launched before tracing began leaves no record. So after a pause no time is idle
 * until the first record starts, or until this long has passed.
 */
#define BLIND_NS INT64_C(3000000000)

struct gpu {
	struct view_device info; /* owns its texts; the label is given with its first row */
	uint64_t first_pid;
	struct series *series;
	int64_t first_ns;     /* the start of its first interval */
	int64_t written_ns;   /* the intervals before this have their figures */
	int64_t announced_ns; /* the intervals before this have at least read "pending" */
	bool used;	      /* it has had work */
	/* Set before each board_write(). */
	int64_t known_ns; /* no work is missing that started before this */
	bool awaited;	  /* a process that sees it has had no work yet */
};

struct board {
	struct view *view; /* weak */
	size_t memory_pieces;
	int64_t begin_ns; /* of the totals */
	GPtrArray *gpus; /* struct gpu *, owned. The first is none: it has the rows until one has */
};

/* The view has its origin, and `begin_ns` lies in its first interval. */
void board_open(struct board *board, struct view *view, int64_t begin_ns, size_t memory_pieces);
void board_close(struct board *board);

/*
 * A new device, whose first interval holds `since_ns`. NULL if there are too many, which
 * board_refuse() puts in words. The texts are copied, and the label is ignored.
 */
struct gpu *board_add(struct board *board, struct view_device info, uint64_t pid, int64_t since_ns);
bool board_refuse(GError **error);

/* The device with that UUID and host; NULL if there is none. */
struct gpu *board_find(const struct board *board, const char *uuid, const char *host);

/* Leaves out what lies before its first interval. */
void board_take(struct gpu *gpu, struct piece piece);

/* Sets `known_ns` of all devices. Once any has had work, none is `awaited`. */
void board_reset(struct board *board, int64_t known_ns);

/* Writes the intervals that are known, and "pending" for the others that ended by `due_ns`. */
void board_write(struct board *board, int64_t due_ns);

/* Writes the intervals that are left, the last cut short, and then each device's total. */
void board_finish(struct board *board, int64_t now_ns, int64_t lost_events);

/* Valid UTF-8 of bounded length, to be freed; NULL for a text that the writer did not know. */
char *board_text(const char *text);

/* As reports show it, to be freed. */
char *board_kernel_name(const char *symbol);

static inline struct gpu *board_gpu(const struct board *board, guint index)
{
	return board->gpus->pdata[index];
}
