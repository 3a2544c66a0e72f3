/*
 * Shards: groups of traces that can be summarised independently. Which traces share a device or a
 * process is known only once they are read, so the first division is a guess, by host, and shards
 * whose summaries conflict are merged. The same inputs give the same shards on every host.
 */
#pragma once

#include "plugin/cli/read/inputs.h"

struct shard {
	guint first;  /* the index of its first trace, which identifies it */
	guint traces; /* how many; tells it from what it was before a merge */
	uint64_t bytes;
};

typedef struct shards Shards;

/* `workers` is how many shards can be read at once. The inputs must outlive the result. */
struct shards *shards_new(const struct inputs *inputs, guint workers);
void shards_free(struct shards *shards);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Shards, shards_free)

/* An array of struct shard, the largest first. The caller owns it. */
GArray *shards_list(const struct shards *shards);

/* The same for one of several tasks, assigned so that all tasks get about equal bytes. */
GArray *shards_assign(const struct shards *shards, guint task, guint tasks);

/* Merges the shards that hold these two traces. */
void shards_merge(struct shards *shards, guint trace, guint other);

/* The inputs' sources, with only the traces of one shard. The caller owns the result. */
GPtrArray *shards_sources(const struct shards *shards, struct shard shard);

/* The file in `folder` for a shard's summary. The caller owns the result. */
char *shard_path(struct shard shard, const char *folder);
