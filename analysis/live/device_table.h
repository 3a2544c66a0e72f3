/*
 * The device table of `cutide top`: each device with its time series, and how far its rows have
 * been written.
 */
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
	/* Set before each device_table_write(). */
	int64_t known_ns; /* no work is missing that started before this */
	bool awaited;	  /* a process that sees it has had no work yet */
};

/* Entry 0 of `gpus` is a placeholder that holds the rows until a device is known. */
struct device_table {
	struct view *view; /* weak */
	size_t memory_items;
	int64_t begin_ns; /* of the totals */
	GPtrArray *gpus;  /* struct gpu *, owned; see below */
};

/* The view has its origin, and `begin_ns` lies in its first interval. */
void device_table_open(struct device_table *devices, struct view *view, int64_t begin_ns,
		       size_t memory_items);
void device_table_close(struct device_table *devices);

/*
 * A new device, whose first interval holds `since_ns`. NULL if there are too many, which
 * device_table_refuse() puts in words. The texts are copied, and the label is ignored.
 */
struct gpu *device_table_add(struct device_table *devices, struct view_device info, uint64_t pid,
			     int64_t since_ns);
bool device_table_refuse(GError **error);

/* The device with that UUID and host; NULL if there is none. */
struct gpu *device_table_find(const struct device_table *devices, const char *uuid,
			      const char *host);

/* Leaves out what lies before its first interval. */
void device_table_take(struct gpu *gpu, struct series_item item);

/* Sets `known_ns` of all devices. Once any has had work, none is `awaited`. */
void device_table_reset(struct device_table *devices, int64_t known_ns);

/* Writes the intervals that are known, and "pending" for the others that ended by `due_ns`. */
void device_table_write(struct device_table *devices, int64_t due_ns);

/* Writes the intervals that are left, the last cut short, and then each device's total. */
void device_table_finish(struct device_table *devices, int64_t now_ns, int64_t lost_events);

/* Valid UTF-8 of bounded length, to be freed; NULL for a text that the writer did not know. */
char *live_text(const char *text);

/* As reports show it, to be freed. */
char *live_kernel_name(const char *symbol);

static inline struct gpu *device_table_at(const struct device_table *devices, guint index)
{
	return devices->gpus->pdata[index];
}
