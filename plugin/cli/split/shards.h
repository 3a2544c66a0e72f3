/*
 * Divides traces into lots that can be summarised apart. Which traces share a device or a process
 * is known only once they are read, so the first division is a guess, by host, and lots whose
 * summaries clash are joined. The same inputs give the same lots on every host.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

struct lot {
	guint first;  /* the index of its first trace, which stands for it */
	guint traces; /* with `first`, tells it from every earlier lot */
	uint64_t bytes;
};

typedef struct lots Lots;

/* `workers` is how many lots can be read at once. The inputs must outlive the result. */
struct lots *lots_new(const struct inputs *inputs, guint workers);
void lots_free(struct lots *lots);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lots, lots_free)

/* As struct lot, the largest first. The caller owns the result. */
GArray *lots_list(const struct lots *lots);

/* Those that one of several tasks takes, so that all have about as many bytes. Likewise owned. */
GArray *lots_deal(const struct lots *lots, guint task, guint tasks);

/* Joins the lots that hold these two traces. */
void lots_join(struct lots *lots, guint trace, guint other);

/* The inputs' sources with only the traces of one lot. The caller owns the result. */
GPtrArray *lots_sources(const struct lots *lots, struct lot lot);

/* The file in `folder` for a lot's summary. The caller owns the result. */
char *lot_path(struct lot lot, const char *folder);
