#include "analysis/order/catalog.h"

#include "analysis/base/capped.h"
#include "analysis/base/compare.h"
#include "analysis/base/pair_table.h"
#include "analysis/order/intake.h"
#include "tracepoints/events/names.h"

/* A process repeats its notices, and a damaged trace could hold any number. */
#define MAX_NOTICES 32
#define MAX_UNFINISHED 32

static void process_free(void *data)
{
	struct process *process = data;
	g_hash_table_unref(process->threads);
	g_hash_table_unref(process->streams);
	g_hash_table_unref(process->ordinals);
	g_ptr_array_unref(process->devices);
	g_array_unref(process->notices);
	coverage_clear(&process->coverage);
	g_clear_pointer(&process->pauses, g_array_unref);
	g_clear_pointer(&process->unfinished, g_array_unref);
	g_clear_pointer(&process->series, g_hash_table_unref);
	g_free(process);
}

static void device_free(void *device)
{
	g_clear_pointer(&((struct device *)device)->pauses, g_array_unref);
	g_free(device);
}

struct catalog *catalog_new(void)
{
	struct catalog *catalog = g_new0(struct catalog, 1);
	catalog->names = names_new();
	catalog->scopes = scopes_new();
	catalog->stacks = stacks_new(catalog->names);
	catalog->addresses = addresses_new();
	catalog->processes = g_ptr_array_new();
	catalog->arrivals = g_ptr_array_new_with_free_func(process_free);
	catalog->devices = g_ptr_array_new();
	catalog->process_by_id = pair_table_new(NULL);
	catalog->device_definitions = g_ptr_array_new_with_free_func(device_free);
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	names_free(catalog->names);
	scopes_free(catalog->scopes);
	stacks_free(catalog->stacks);
	addresses_free(catalog->addresses);
	g_ptr_array_unref(catalog->processes);
	g_ptr_array_unref(catalog->arrivals);
	g_ptr_array_unref(catalog->devices);
	g_hash_table_unref(catalog->process_by_id);
	g_ptr_array_unref(catalog->device_definitions);
	g_free(catalog);
}

struct process *catalog_get_or_add_process(struct catalog *catalog, uint64_t id)
{
	if (catalog->last_process && catalog->last_process->id == id)
		return catalog->last_process;
	struct process *process = g_hash_table_lookup(catalog->process_by_id, (void *)id);
	if (!process) {
		process = g_new(struct process, 1);
		*process = (struct process){
			.index = catalog->processes->len,
			.id = id,
			.life = { INT64_MAX, 0 },
			.threads = g_hash_table_new(NULL, NULL),
			.streams = g_hash_table_new_full(NULL, NULL, NULL, g_free),
			.ordinals = g_hash_table_new(NULL, NULL),
			.devices = g_ptr_array_new(),
			.notices = g_array_new(false, false, sizeof(struct notice)),
		};
		g_ptr_array_add(catalog->processes, process);
		g_ptr_array_add(catalog->arrivals, process);
		g_hash_table_insert(catalog->process_by_id, (void *)id, process);
	}
	return catalog->last_process = process;
}

struct device *catalog_get_or_add_device(struct catalog *catalog, struct process *process,
					 uint32_t ordinal)
{
	if (process->last_device && process->last_ordinal == ordinal)
		return process->last_device;
	struct device *device = g_hash_table_lookup(process->ordinals, GUINT_TO_POINTER(ordinal));
	if (!device) {
		device = g_new(struct device, 1);
		*device = (struct device){ .ordinal = ordinal, .first_process = process };
		g_ptr_array_add(catalog->device_definitions, device);
		g_hash_table_insert(process->ordinals, GUINT_TO_POINTER(ordinal), device);
	}
	process->last_ordinal = ordinal;
	return process->last_device = device;
}

/* If two definitions differ, the greater value wins, so that their order does not matter. */
static void take_text(struct catalog *catalog, const char **kept, const char *text)
{
	if (!text || !*text || g_str_equal(text, TEXT_UNKNOWN))
		return;
	text = names_text(catalog->names, names_add(catalog->names, text));
	if (g_strcmp0(text, *kept) > 0)
		*kept = text;
}

static void take_number(uint64_t *kept, uint64_t number)
{
	*kept = MAX(*kept, (uint64_t)capped(number));
}

static void define_process(struct catalog *catalog, struct process *process,
			   const struct event *event)
{
	take_number(&process->pid, event->pid);
	take_text(catalog, &process->program, event->program);
	take_text(catalog, &process->host, event->host);
	take_text(catalog, &process->rank, event->rank);
	take_number(&process->world_size, MIN(event->world_size, UINT32_MAX));
	take_number(&process->clock, event->clock);
	take_text(catalog, &process->source, event->source);
}

static void define_thread(struct catalog *catalog, struct process *process,
			  const struct event *event)
{
	void *key = GUINT_TO_POINTER((uint32_t)event->thread);
	const char *name = NULL;
	if (event->type == EVENT_THREAD || !g_hash_table_contains(process->threads, key))
		take_text(catalog, &name, event->name);
	if (name)
		g_hash_table_insert(process->threads, key, (void *)name);
	define_process(catalog, process, event);
}

static void define_device(struct catalog *catalog, struct process *process,
			  const struct event *event)
{
	struct device *device =
		catalog_get_or_add_device(catalog, process, (uint32_t)event->device);
	take_text(catalog, &device->name, event->name);
	take_text(catalog, &device->uuid, event->uuid);
	take_text(catalog, &device->link, event->link);
	take_number(&device->link_bytes_per_s, event->link_bytes_per_s);
	take_number(&device->memory_bytes_per_s, event->memory_bytes_per_s);
	take_number(&device->memory_bytes, event->memory_bytes);
	take_number(&device->multiprocessors, event->multiprocessors);
	take_number(&device->copy_engines, event->copy_engines);
	take_number(&device->integrated, event->integrated);
	take_number(&device->compute_major, event->compute_major);
	take_number(&device->compute_minor, event->compute_minor);
}

static void define_calibration(struct catalog *catalog, struct process *process,
			       const struct event *event)
{
	struct device *device =
		catalog_get_or_add_device(catalog, process, (uint32_t)event->device);
	if (event->kind < CALIBRATION_COUNT)
		take_number(&device->calibration[event->kind], event->value);
}

static void define_stream(struct process *process, const struct event *event)
{
	struct stream stream = {
		.id = (uint32_t)event->stream,
		.ordinal = (uint32_t)event->device,
		.kind = event->kind < STREAM_KIND_COUNT ? (enum stream_kind)event->kind
							: STREAM_UNKNOWN,
		.priority = event->priority,
	};
	const struct stream *known =
		g_hash_table_lookup(process->streams, GUINT_TO_POINTER(stream.id));
	if (!known || known->kind < stream.kind)
		g_hash_table_insert(process->streams, GUINT_TO_POINTER(stream.id),
				    g_memdup2(&stream, sizeof(stream)));
}

void process_add_notice(struct process *process, struct notice notice)
{
	process->notice_kinds |= 1U << notice.kind;
	process->watched |= notice.kind == NOTICE_DUTY_CYCLE;
	guint at = 0;
	for (; at < process->notices->len; at++) {
		int order = g_strcmp0(g_array_index(process->notices, struct notice, at).text,
				      notice.text);
		if (order == 0)
			return;
		if (order > 0)
			break;
	}
	g_array_insert_val(process->notices, at, notice);
	g_array_set_size(process->notices, MIN(process->notices->len, MAX_NOTICES));
}

static void add_notice(struct catalog *catalog, struct process *process, const struct event *event)
{
	/* A kind that a later writer added may mean that something is missing. */
	struct notice notice = {
		event->kind < NOTICE_KIND_COUNT ? (enum notice_kind)event->kind : NOTICE_INCOMPLETE,
		names_text(catalog->names, names_add(catalog->names, event->name)),
	};
	process_add_notice(process, notice);
}

static void define_cycle(struct process *process, const struct event *event)
{
	struct span time = { capped(event->start_ns), capped(event->end_ns) };
	process->is_cycle = span_shift(&time, event->clock_offset_ns, 0);
	if (process->is_cycle)
		process->cycle = (__typeof__(process->cycle)){ time, event->first_step,
							       event->first_correlation,
							       event->last_correlation };
}

static int compare_launches(const void *left, const void *right)
{
	const struct unfinished *a = left, *b = right;
	return ORDER(a->correlation, b->correlation) ?: ORDER(a->stream, b->stream);
}

static void add_unfinished(struct catalog *catalog, struct process *process,
			   const struct event *event)
{
	struct unfinished kernel = { { capped(event->since_ns), capped(event->start_ns) },
				     0,
				     (uint32_t)event->correlation,
				     (uint32_t)event->device,
				     (uint32_t)event->stream };
	if (span_ns(kernel.seen) < 0 || !span_shift(&kernel.seen, event->clock_offset_ns, 0))
		return;
	if (!process->unfinished)
		process->unfinished = g_array_new(false, false, sizeof(kernel));
	GArray *all = process->unfinished;
	int64_t look_ns = all->len ? g_array_index(all, struct unfinished, 0).seen.end_ns : 0;
	if (kernel.seen.end_ns < look_ns)
		return;
	/* By id, so that it is demangled as other kernels' names are. */
	const char *name = event->name ?: NAME_UNNAMED;
	names_define(catalog->names, name_hash(name, strlen(name)), name);
	kernel.name = names_refer(catalog->names, name_hash(name, strlen(name)));
	g_array_set_size(all, kernel.seen.end_ns > look_ns ? 0 : all->len);
	g_array_append_val(all, kernel);
	g_array_sort(all, compare_launches);
	g_array_set_size(all, MIN(all->len, MAX_UNFINISHED));
}

/* A signal outranks the exit that it interrupted. */
static void take_ending(struct process *process, const struct event *event)
{
	if (event->kind < ENDING_COUNT && event->kind > process->ending) {
		process->ending = (enum ending_kind)event->kind;
		process->code = (uint8_t)event->code;
	}
}

bool catalog_define(struct catalog *catalog, struct process *process, const struct event *event)
{
	coverage_add(&process->coverage, event);
	switch (event->type) {
	case EVENT_PROCESS_START:
		process->starts++;
		return false;
	case EVENT_PROCESS_END:
		take_ending(process, event);
		take_number(&process->work_written, event->work);
		return false;
	case EVENT_KERNEL:
	case EVENT_COPY:
	case EVENT_MEMSET:
		process->work_read++;
		process->work_from_lttng |= event->from_lttng;
		return false;
	case EVENT_UNFINISHED:
		add_unfinished(catalog, process, event);
		return true;
	case EVENT_PROCESS:
		define_process(catalog, process, event);
		return true;
	case EVENT_THREAD:
	case EVENT_SYSTEM_THREAD:
		define_thread(catalog, process, event);
		return true;
	case EVENT_DEVICE:
		define_device(catalog, process, event);
		return true;
	case EVENT_CALIBRATION:
		define_calibration(catalog, process, event);
		return true;
	case EVENT_STREAM:
		define_stream(process, event);
		return true;
	case EVENT_NAME:
		names_define(catalog->names, event->name_id, event->name);
		return true;
	case EVENT_STACK:
		if (!addresses_take(catalog->addresses, event))
			stacks_define(catalog->stacks, event);
		return true;
	case EVENT_TIME_BASE:
		process->base_ns = event->base_ns;
		return true;
	case EVENT_CYCLE:
		define_cycle(process, event);
		return true;
	case EVENT_LOST:
		add_capped(&catalog->losses.dropped_records, capped(event->count));
		catalog->losses.uncounted_gaps += event->count == 0;
		return true;
	case EVENT_WATERMARK:
		process->watched |= process->coverage.watermark_ns > 0;
		return true;
	case EVENT_NOTICE:
		add_notice(catalog, process, event);
		return true;
	default:
		return false;
	}
}
