#include "analysis/live/exposition.h"

#include <inttypes.h>

#include "analysis/base/capped.h"
#include "analysis/base/labels.h"

#define NS_PER_S INT64_C(1000000000)

struct counter {
	const char *name;
	size_t offset;
	bool seconds;
	const char *help;
};

#define SECONDS(member, help)                                                               \
	{                                                                                   \
#member "_seconds_total", offsetof(struct figures, member##_ns), true, help \
	}

/* clang-format off */
static const struct counter counters[] = {
	SECONDS(traced, "Time that was traced: busy, idle or unknown"),
	SECONDS(busy, "A kernel, a copy or a memset ran"),
	SECONDS(idle, "The trace has nothing that ran"),
	SECONDS(unaccounted, "The part of the idle time in which issued work stood still"),
	SECONDS(unknown, "Work may have been lost, so the time is not counted as idle"),
	SECONDS(compute, "A kernel ran that is not for communication"),
	SECONDS(comm, "A communication kernel ran"),
	SECONDS(copy, "A copy ran"),
	SECONDS(copy_hidden, "A copy and compute ran"),
	SECONDS(comm_hidden, "Communication and compute ran"),
	{ "kernels_total", offsetof(struct figures, kernels), false, "Kernels" },
	{ "memsets_total", offsetof(struct figures, memsets), false, "Memsets" },
};

static const struct counter direction_counters[] = {
	{ "copies_total", offsetof(struct direction_figures, count), false, "Copies" },
	{ "copied_bytes_total", offsetof(struct direction_figures, bytes), false,
	  "The bytes of those copies whose size is known" },
};
/* clang-format on */

struct exposed_device {
	char *labels; /* as between the braces */
	struct figures sums;
	enum row_state state;
	int64_t until_ns;
};

struct exposition {
	GPtrArray *devices; /* struct exposed_device *, owned, in the order met */
	GHashTable *by_label;
};

static void device_free(void *data)
{
	g_free(((struct exposed_device *)data)->labels);
	g_free(data);
}

struct exposition *exposition_new(void)
{
	struct exposition *exposition = g_new(struct exposition, 1);
	*exposition =
		(struct exposition){ g_ptr_array_new_with_free_func(device_free),
				     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	return exposition;
}

void exposition_free(struct exposition *exposition)
{
	g_ptr_array_unref(exposition->devices);
	g_hash_table_unref(exposition->by_label);
	g_free(exposition);
}

static void append_label(GString *labels, const char *key, const char *value)
{
	g_autofree char *valid = g_utf8_make_valid(value ?: "", -1);
	g_autoptr(GString) escaped = g_string_new(valid);
	g_string_replace(escaped, "\\", "\\\\", 0);
	g_string_replace(escaped, "\"", "\\\"", 0);
	g_string_replace(escaped, "\n", "\\n", 0);
	g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", key, escaped->str);
}

static struct exposed_device *get_or_add_device(struct exposition *exposition,
						const struct view_device *info)
{
	struct exposed_device *device = g_hash_table_lookup(exposition->by_label, info->label);
	if (device)
		return device;
	GString *labels = g_string_new(NULL);
	append_label(labels, "gpu", info->label);
	append_label(labels, "name", info->name);
	append_label(labels, "uuid", info->uuid);
	append_label(labels, "host", info->host);
	device = g_new0(struct exposed_device, 1);
	device->labels = g_string_free(labels, false);
	g_ptr_array_add(exposition->devices, device);
	g_hash_table_insert(exposition->by_label, g_strdup(info->label), device);
	return device;
}

static void count(void *sums, const void *figures, const struct counter *counter)
{
	add_capped(&G_STRUCT_MEMBER(int64_t, sums, counter->offset),
		   MAX(G_STRUCT_MEMBER(int64_t, figures, counter->offset), 0));
}

void exposition_add(struct exposition *exposition, const struct view_row *row)
{
	/* A total can have less idle time than its intervals had, and a counter must not fall. */
	if (!row->device || row->total)
		return;
	struct exposed_device *device = get_or_add_device(exposition, row->device);
	device->state = row_state(row);
	if (device->state == ROW_PENDING)
		return;
	device->until_ns = row->time.end_ns;
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		count(&device->sums, &row->figures, &counters[i]);
	for (int way = 0; way < DIRECTION_COUNT; way++)
		for (size_t i = 0; i < G_N_ELEMENTS(direction_counters); i++)
			count(&device->sums.directions[way], &row->figures.directions[way],
			      &direction_counters[i]);
}

static void put_heading(FILE *file, const char *name, const char *type, const char *help)
{
	fprintf(file, "# HELP cutide_gpu_%s %s.\n# TYPE cutide_gpu_%s %s\n", name, help, name,
		type);
}

/* `key` and `label` are one more label, or NULL. */
static void put_sample(FILE *file, const struct counter *metric,
		       const struct exposed_device *device, const char *key, const char *label,
		       int64_t value)
{
	fprintf(file, "cutide_gpu_%s{%s", metric->name, device->labels);
	if (key)
		fprintf(file, ",%s=\"%s\"", key, label);
	if (metric->seconds)
		fprintf(file, "} %" PRId64 ".%09" PRId64 "\n", value / NS_PER_S, value % NS_PER_S);
	else
		fprintf(file, "} %" PRId64 "\n", value);
}

static void put_counter(FILE *file, const GPtrArray *devices, const struct counter *counter,
			bool by_direction)
{
	put_heading(file, counter->name, "counter", counter->help);
	for (guint i = 0; i < devices->len; i++) {
		const struct exposed_device *device = devices->pdata[i];
		if (!by_direction)
			put_sample(file, counter, device, NULL, NULL,
				   G_STRUCT_MEMBER(int64_t, &device->sums, counter->offset));
		for (int way = 0; by_direction && way < DIRECTION_COUNT; way++)
			put_sample(file, counter, device, "direction", direction_labels[way],
				   G_STRUCT_MEMBER(int64_t, &device->sums.directions[way],
						   counter->offset));
	}
}

static void put_gauges(FILE *file, const GPtrArray *devices)
{
	const struct counter state = { "state" };
	const struct counter until = { "counted_timestamp_seconds", .seconds = true };
	put_heading(file, state.name, "gauge", "1 for the state of the latest interval");
	for (guint i = 0; i < devices->len; i++) {
		const struct exposed_device *device = devices->pdata[i];
		for (enum row_state each = 0; each <= ROW_NOT_TRACED; each++)
			put_sample(file, &state, device, "state", row_state_labels[each],
				   device->state == each);
	}
	put_heading(file, until.name, "gauge", "The end of the latest interval that is counted");
	for (guint i = 0; i < devices->len; i++) {
		const struct exposed_device *device = devices->pdata[i];
		put_sample(file, &until, device, NULL, NULL, device->until_ns);
	}
}

void exposition_write(void *data, FILE *file)
{
	const struct view *view = data;
	const GPtrArray *devices = view->exposition->devices;
	for (size_t i = 0; i < G_N_ELEMENTS(counters); i++)
		put_counter(file, devices, &counters[i], false);
	for (size_t i = 0; i < G_N_ELEMENTS(direction_counters); i++)
		put_counter(file, devices, &direction_counters[i], true);
	put_gauges(file, devices);
	put_heading(file, "incomplete", "gauge",
		    "1 once a note has said that something is missing");
	fprintf(file, "cutide_gpu_incomplete %d\n", view->flawed);
}
