#include "analysis/live/device_table.h"

#include <inttypes.h>
#include <string.h>

#include "analysis/base/error.h"
#include "analysis/base/units.h"
#include "analysis/order/names.h"
#include "tracepoints/events/names.h"

#define MAX_GPUS 1024
#define MAX_TEXT_BYTES 1024

char *live_text(const char *text)
{
	if (!text || !*text || g_str_equal(text, TEXT_UNKNOWN))
		return NULL;
	return g_utf8_make_valid(text, (gssize)strnlen(text, MAX_TEXT_BYTES));
}

char *live_kernel_name(const char *symbol)
{
	struct names *names = names_new();
	names_define(names, 1, symbol);
	uint32_t index = names_refer(names, 1);
	names_complete(names);
	char *name = g_strdup(names_text(names, names_resolve(names, index)));
	names_free(names);
	return name;
}

static void gpu_free(void *data)
{
	struct gpu *gpu = data;
	g_free((char *)gpu->info.label);
	g_free((char *)gpu->info.name);
	g_free((char *)gpu->info.uuid);
	g_free((char *)gpu->info.host);
	series_free(gpu->series);
	g_free(gpu);
}

struct gpu *device_table_find(const struct device_table *devices, const char *uuid,
			      const char *host)
{
	g_autofree char *known = live_text(uuid);
	for (guint i = 0; known && i < devices->gpus->len; i++) {
		struct gpu *gpu = device_table_at(devices, i);
		if (g_strcmp0(gpu->info.uuid, known) == 0 && g_strcmp0(gpu->info.host, host) == 0)
			return gpu;
	}
	return NULL;
}

bool device_table_refuse(GError **error)
{
	return FAIL(error,
		    "intervals can be shown for at most %d devices; take fewer hosts at a time",
		    MAX_GPUS);
}

struct gpu *device_table_add(struct device_table *devices, struct view_device info, uint64_t pid,
			     int64_t since_ns)
{
	if (devices->gpus->len > MAX_GPUS)
		return NULL;
	int64_t start_ns = MAX(since_ns, devices->view->origin_ns);
	start_ns -= (start_ns - devices->view->origin_ns) % devices->view->interval_ns;
	struct gpu *gpu = g_new(struct gpu, 1);
	*gpu = (struct gpu){
		{ info.ordinal, NULL, live_text(info.name), live_text(info.uuid),
		  g_strdup(info.host) },
		pid,
		series_new(start_ns, devices->memory_items),
		.first_ns = start_ns,
		.written_ns = start_ns,
		.announced_ns = start_ns,
	};
	g_ptr_array_add(devices->gpus, gpu);
	return gpu;
}

void device_table_open(struct device_table *devices, struct view *view, int64_t begin_ns,
		       size_t memory_items)
{
	*devices = (struct device_table){ view, memory_items, begin_ns,
					  g_ptr_array_new_with_free_func(gpu_free) };
	device_table_add(devices, (struct view_device){ 0 }, 0, 0);
}

void device_table_close(struct device_table *devices)
{
	g_clear_pointer(&devices->gpus, g_ptr_array_unref);
}

/* NULL if no device has it. */
static const struct gpu *labelled(const struct device_table *devices, const char *label)
{
	for (guint i = 0; i < devices->gpus->len; i++)
		if (g_strcmp0(device_table_at(devices, i)->info.label, label) == 0)
			return device_table_at(devices, i);
	return NULL;
}

/* A label cannot change once it is printed, so only the second "GPU 0" gets a host or a pid. */
static char *new_label(const struct device_table *devices, const struct gpu *gpu)
{
	g_autofree char *plain = g_strdup_printf("GPU %u", gpu->info.ordinal);
	const struct gpu *other = labelled(devices, plain);
	if (!other)
		return g_steal_pointer(&plain);
	char *label = gpu->info.host && g_strcmp0(gpu->info.host, other->info.host) != 0
			      ? g_strdup_printf("%s (%s)", plain, gpu->info.host)
			      : g_strdup_printf("%s (pid %" PRIu64 ")", plain, gpu->first_pid);
	for (unsigned number = 2; labelled(devices, label); number++) {
		g_free(label);
		label = g_strdup_printf("%s (#%u)", plain, number);
	}
	return label;
}

static bool is_placeholder(const struct device_table *devices, const struct gpu *gpu)
{
	return gpu == device_table_at(devices, 0);
}

/* Devices that a process can see but never uses get no rows. */
static bool is_shown(const struct device_table *devices, const struct gpu *gpu, struct span time)
{
	if (!is_placeholder(devices, gpu))
		return gpu->used || gpu->awaited;
	for (guint i = 1; i < devices->gpus->len; i++) {
		const struct gpu *other = device_table_at(devices, i);
		if ((other->used || other->awaited) && other->first_ns < time.end_ns)
			return false;
	}
	return true;
}

static void write_row(struct device_table *devices, struct gpu *gpu, struct view_row row)
{
	if (!is_placeholder(devices, gpu)) {
		row.device = &gpu->info;
		if (!gpu->info.label) {
			gpu->info.label = new_label(devices, gpu);
			view_introduce(devices->view, row.time.start_ns, &gpu->info);
		}
	}
	view_row(devices->view, &row);
}

static void write_interval(struct device_table *devices, struct gpu *gpu, int64_t end_ns)
{
	struct view_row row = { .time = { gpu->written_ns, end_ns },
				.figures = series_close(gpu->series, end_ns),
				.was_pending = gpu->written_ns < gpu->announced_ns };
	gpu->written_ns = end_ns;
	gpu->announced_ns = MAX(gpu->announced_ns, end_ns);
	if (row.was_pending || is_shown(devices, gpu, row.time))
		write_row(devices, gpu, row);
	if (row.figures.late && gpu->info.label)
		view_note(devices->view, row.time.start_ns,
			  "%s: %s came too late for the lines above, and will be in the total",
			  gpu->info.label,
			  counted_text(row.figures.late, "record", "records").text);
}

static int64_t next_end_ns(const struct device_table *devices, const struct gpu *gpu)
{
	if (gpu->written_ns < gpu->announced_ns)
		return gpu->written_ns + devices->view->interval_ns;
	return view_interval_end_ns(devices->view, gpu->series, gpu->written_ns, gpu->known_ns);
}

/* The one that is furthest behind, of those with a whole interval known; NULL if there is none. */
static struct gpu *next_known(const struct device_table *devices)
{
	struct gpu *next = NULL;
	for (guint i = 0; i < devices->gpus->len; i++) {
		struct gpu *gpu = device_table_at(devices, i);
		if (gpu->known_ns - gpu->written_ns >= devices->view->interval_ns &&
		    (!next || gpu->written_ns < next->written_ns))
			next = gpu;
	}
	return next;
}

static void announce(struct device_table *devices, struct gpu *gpu, int64_t due_ns)
{
	int64_t interval_ns = devices->view->interval_ns;
	for (; due_ns - gpu->announced_ns >= interval_ns; gpu->announced_ns += interval_ns) {
		struct span time = { gpu->announced_ns, gpu->announced_ns + interval_ns };
		if (!is_shown(devices, gpu, time))
			return;
		write_row(devices, gpu, (struct view_row){ .time = time, .pending = true });
	}
}

void device_table_take(struct gpu *gpu, struct series_item item)
{
	if (item.time.start_ns < gpu->first_ns) {
		if (item.time.end_ns <= gpu->first_ns)
			return;
		item = series_item_rest(item, gpu->first_ns);
	}
	series_add(gpu->series, item);
}

static bool any_used(const struct device_table *devices)
{
	bool used = false;
	for (guint i = 0; i < devices->gpus->len; i++)
		used |= device_table_at(devices, i)->used;
	return used;
}

void device_table_reset(struct device_table *devices, int64_t known_ns)
{
	bool used = any_used(devices);
	for (guint i = 0; i < devices->gpus->len; i++) {
		device_table_at(devices, i)->known_ns = known_ns;
		device_table_at(devices, i)->awaited &= !used;
	}
}

void device_table_write(struct device_table *devices, int64_t due_ns)
{
	for (struct gpu *gpu; (gpu = next_known(devices));)
		write_interval(devices, gpu, next_end_ns(devices, gpu));
	for (guint i = 0; i < devices->gpus->len; i++) {
		struct gpu *gpu = device_table_at(devices, i);
		series_release(gpu->series, gpu->known_ns);
		announce(devices, gpu, due_ns);
	}
}

static void write_total(struct device_table *devices, struct gpu *gpu, int64_t end_ns,
			int64_t lost_events)
{
	struct view_row row = { .time = { devices->begin_ns, end_ns },
				.figures = series_total(gpu->series),
				.total = true,
				.flawed = devices->view->flawed,
				.lost_events = lost_events };
	write_row(devices, gpu, row);
}

void device_table_finish(struct device_table *devices, int64_t now_ns, int64_t lost_events)
{
	int64_t end_ns = now_ns;
	for (guint i = 0; i < devices->gpus->len; i++)
		end_ns = MAX(end_ns, series_end_ns(device_table_at(devices, i)->series));
	device_table_reset(devices, end_ns);
	device_table_write(devices, 0);

	for (guint i = 0; i < devices->gpus->len; i++) {
		struct gpu *gpu = device_table_at(devices, i);
		/* Also those of no length that lie at the very end. */
		series_release(gpu->series, end_ns + 1);
		if (series_empty_until_ns(gpu->series) <= end_ns)
			write_interval(devices, gpu, end_ns);
	}
	bool used = any_used(devices), written = false;
	for (guint i = 1; i < devices->gpus->len; i++) {
		struct gpu *gpu = device_table_at(devices, i);
		if (used ? gpu->used : gpu->awaited) {
			write_total(devices, gpu, end_ns, lost_events);
			written = true;
		}
	}
	if (!written)
		write_total(devices, device_table_at(devices, 0), end_ns, lost_events);
}
