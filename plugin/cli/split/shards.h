/*
 * Divides traces into lots that can be summarised apart. Which traces share a device or a process
 * is known only once they are read, so the first division is a guess, by host, and lots whose
 * summaries clash are joined. The same inputs give the same lots on every host.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

struct shard {
	guint first;  /* the index of its first trace, which stands for it */
	guint traces; /* with `first`, tells it from every earlier lot */
	uint64_t bytes;
};

typedef struct shards Shards;

/* `workers` is how many lots can be read at once. The inputs must outlive the result. */
struct shards *shards_new(const struct inputs *inputs, guint workers);
void shards_free(struct shards *shards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shards, shards_free)

/* As struct lot, the largest first. The caller owns the result. */
GArray *shards_list(const struct shards *shards);

/* Those that one of several tasks takes, so that all have about as many bytes. Likewise owned. */
GArray *shards_assign(const struct shards *shards, guint task, guint tasks);

/* Joins the lots that hold these two traces. */
void shards_merge(struct shards *shards, guint trace, guint other);

/* The inputs' sources with only the traces of one lot. The caller owns the result. */
GPtrArray *shards_sources(const struct shards *shards, struct shard shard);

/* The file in `folder` for a lot's summary. The caller owns the result. */
char *shard_path(struct shard shard, const char *folder);
