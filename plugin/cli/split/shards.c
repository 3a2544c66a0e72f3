#include "plugin/cli/split/shards.h"

#include <string.h>
#include <sys/stat.h>

#include "analysis/base/compare.h"
#include "plugin/cli/read/diagnose.h"

/*
 * A trace this many times smaller than its host's largest joins that one's shard: reading it apart
 * saves too little to risk a conflict.
 */
#define SMALL_FACTOR 8
/* LTTng writes a trace's environment near the start of its metadata. */
#define METADATA_HEAD_BYTES 4000

/* A file to import, or all the folders of a CTF trace. */
struct trace {
	const struct source *source; /* weak */
	const char *file;	     /* weak; NULL for folders */
	uint64_t bytes;
	char *host;  /* owned; NULL if it is not known */
	guint shard; /* the index of its shard's first trace */
};

struct shards {
	GArray *traces;
};

static struct trace *trace_at(const struct shards *shards, guint index)
{
	return &g_array_index(shards->traces, struct trace, index);
}

static uint64_t file_bytes(const char *path)
{
	struct stat status;
	return stat(path, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

static uint64_t folder_bytes(const char *folder)
{
	uint64_t bytes = 0;
	g_autoptr(GDir) dir = g_dir_open(folder, 0, NULL);
	for (const char *name; dir && (name = g_dir_read_name(dir));) {
		g_autofree char *path = g_build_filename(folder, name, NULL);
		bytes += g_str_equal(name, "metadata") ? 0 : file_bytes(path);
	}
	return bytes;
}

/* Reads the host's name from the metadata. Babeltrace2 would first index every packet. */
static char *host_of(const char *folder)
{
	const char *sign = diagnose_is_ctf_2(folder) ? "\"hostname\": \"" : "hostname = \"";
	g_autofree char *path = g_build_filename(folder, "metadata", NULL);
	g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
	const char *text = file ? g_mapped_file_get_contents(file) : NULL;
	if (!text)
		return NULL;
	const char *end = text + MIN(g_mapped_file_get_length(file), METADATA_HEAD_BYTES);
	const char *host = memmem(text, end - text, sign, strlen(sign));
	if (!host)
		return NULL;
	host += strlen(sign);
	const char *quote = memchr(host, '"', end - host);
	return quote ? g_strndup(host, quote - host) : NULL;
}

static void add_source(struct shards *shards, const struct source *source)
{
	const GPtrArray *paths = source->paths;
	if (g_file_test(paths->pdata[0], G_FILE_TEST_IS_DIR)) {
		struct trace trace = { source, NULL, 0, host_of(paths->pdata[0]),
				       shards->traces->len };
		for (guint i = 0; i < paths->len; i++)
			trace.bytes += folder_bytes(paths->pdata[i]);
		g_array_append_val(shards->traces, trace);
		return;
	}
	for (guint i = 0; i < paths->len; i++) {
		struct trace trace = { source, paths->pdata[i], file_bytes(paths->pdata[i]), NULL,
				       shards->traces->len };
		g_array_append_val(shards->traces, trace);
	}
}

/*
 * Puts the traces of each host in one shard. If there are fewer hosts than workers, a host's large
 * traces stay apart, on the guess that they share no device or process.
 */
static void merge_by_host(struct shards *shards, guint workers)
{
	g_autoptr(GHashTable) largest = g_hash_table_new(g_str_hash, g_str_equal);
	guint hosts = 0;
	for (guint i = 0; i < shards->traces->len; i++) {
		struct trace *trace = trace_at(shards, i);
		const struct trace *known =
			trace->host ? g_hash_table_lookup(largest, trace->host) : NULL;
		hosts += !known;
		if (trace->host && (!known || known->bytes < trace->bytes))
			g_hash_table_insert(largest, trace->host, trace);
	}
	for (guint i = 0; i < shards->traces->len; i++) {
		const struct trace *trace = trace_at(shards, i);
		const struct trace *large =
			trace->host ? g_hash_table_lookup(largest, trace->host) : NULL;
		if (large && (hosts >= workers || trace->bytes < large->bytes / SMALL_FACTOR))
			shards_merge(shards, i, large->shard);
	}
}

static void trace_clear(void *trace)
{
	g_free(((struct trace *)trace)->host);
}

struct shards *shards_new(const struct inputs *inputs, guint workers)
{
	struct shards *shards = g_new(struct shards, 1);
	*shards = (struct shards){ g_array_new(false, false, sizeof(struct trace)) };
	g_array_set_clear_func(shards->traces, trace_clear);
	for (guint i = 0; i < inputs->sources->len; i++)
		add_source(shards, inputs->sources->pdata[i]);
	merge_by_host(shards, workers);
	return shards;
}

void shards_free(struct shards *shards)
{
	g_array_unref(shards->traces);
	g_free(shards);
}

void shards_merge(struct shards *shards, guint trace, guint other)
{
	guint a = trace_at(shards, trace)->shard, b = trace_at(shards, other)->shard;
	for (guint i = MAX(a, b); a != b && i < shards->traces->len; i++)
		if (trace_at(shards, i)->shard == MAX(a, b))
			trace_at(shards, i)->shard = MIN(a, b);
}

static int largest_first(const void *left, const void *right)
{
	const struct shard *a = left, *b = right;
	return ORDER(!a->traces, !b->traces) ?: ORDER(b->bytes, a->bytes);
}

GArray *shards_list(const struct shards *shards)
{
	GArray *list = g_array_new(false, true, sizeof(struct shard));
	g_array_set_size(list, shards->traces->len);
	guint count = 0;
	for (guint i = 0; i < shards->traces->len; i++) {
		const struct trace *trace = trace_at(shards, i);
		struct shard *shard = &g_array_index(list, struct shard, trace->shard);
		*shard = (struct shard){ trace->shard, shard->traces + 1,
					 shard->bytes + trace->bytes };
		count += trace->shard == i;
	}
	g_array_sort(list, largest_first);
	return g_array_set_size(list, count);
}

GArray *shards_assign(const struct shards *shards, guint task, guint tasks)
{
	g_autoptr(GArray) all = shards_list(shards);
	GArray *own = g_array_new(false, false, sizeof(struct shard));
	tasks = MIN(tasks, all->len);
	g_autofree uint64_t *loads = g_new0(uint64_t, tasks);
	for (guint i = 0; i < all->len; i++) {
		struct shard shard = g_array_index(all, struct shard, i);
		guint lightest = 0;
		for (guint other = 1; other < tasks; other++)
			lightest = loads[other] < loads[lightest] ? other : lightest;
		loads[lightest] += shard.bytes + 1;
		if (lightest == task)
			g_array_append_val(own, shard);
	}
	return own;
}

static void borrowed_source_free(void *data)
{
	g_ptr_array_unref(((struct source *)data)->paths);
	g_free(data);
}

GPtrArray *shards_sources(const struct shards *shards, struct shard shard)
{
	GPtrArray *sources = g_ptr_array_new_with_free_func(borrowed_source_free);
	const struct source *original = NULL;
	struct source *copy = NULL;
	for (guint i = shard.first; i < shards->traces->len; i++) {
		const struct trace *trace = trace_at(shards, i);
		if (trace->shard != shard.first)
			continue;
		if (!copy || trace->source != original) {
			original = trace->source;
			copy = g_memdup2(original, sizeof(*original));
			copy->paths =
				trace->file ? g_ptr_array_new() : g_ptr_array_ref(original->paths);
			if (trace->file && trace->file != original->paths->pdata[0]) {
				copy->unread = NULL;
				copy->notes = NULL;
			}
			g_ptr_array_add(sources, copy);
		}
		if (trace->file)
			g_ptr_array_add(copy->paths, (void *)trace->file);
	}
	return sources;
}

char *shard_path(struct shard shard, const char *folder)
{
	return g_strdup_printf("%s/%u-%u.summary", folder, shard.first, shard.traces);
}
