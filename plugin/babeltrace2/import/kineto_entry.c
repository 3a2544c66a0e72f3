#include "plugin/babeltrace2/import/kineto_entry.h"

#include <string.h>

#include "plugin/babeltrace2/import/kineto_collective.h"
#include "plugin/babeltrace2/import/kineto_frame.h"
#include "plugin/babeltrace2/import/reader.h"
#include "tracepoints/events/names.h"

struct prefix {
	const char *text;
	unsigned value;
};

/* The last element of each list gives the value for a text that matches no prefix. */
static const struct prefix directions[] = {
	{ "Memcpy HtoD", DIRECTION_H2D },	 { "Memcpy DtoH", DIRECTION_D2H },
	{ "Memcpy DtoD", DIRECTION_D2D },	 { "Memcpy HtoH", DIRECTION_H2H },
	{ "Memcpy PtoP", DIRECTION_P2P },	 { "Memcpy HtoA", DIRECTION_H2D },
	{ "Memcpy AtoH", DIRECTION_D2H },	 { "Memcpy AtoA", DIRECTION_D2D },
	{ "Memcpy AtoD", DIRECTION_D2D },	 { "Memcpy DtoA", DIRECTION_D2D },
	{ "CopyHostToDevice", DIRECTION_H2D },	 { "CopyDeviceToHost", DIRECTION_D2H },
	{ "CopyDeviceToDevice", DIRECTION_D2D }, { NULL, DIRECTION_UNKNOWN },
};

static const struct prefix memories[] = {
	{ "Device Static", MEMORY_DEVICE_STATIC },
	{ "Managed Static", MEMORY_MANAGED_STATIC },
	{ "Device", MEMORY_DEVICE },
	{ "Pageable", MEMORY_PAGEABLE },
	{ "Pinned", MEMORY_PINNED },
	{ "Host", MEMORY_HOST },
	{ "Array", MEMORY_ARRAY },
	{ "Managed", MEMORY_MANAGED },
	{ NULL, MEMORY_UNKNOWN },
};

static const struct prefix syncs[] = {
	{ "Event Sync", SYNC_EVENT },	 { "Stream Sync", SYNC_STREAM },
	{ "Context Sync", SYNC_DEVICE }, { "Stream Wait Event", SYNC_STREAM_WAITS_EVENT },
	{ NULL, SYNC_UNKNOWN },
};

/* The most frequent come first. PyTorch wrote the capitalised ones in 2020 and 2021. */
static const struct category {
	const char *name;
	enum event_type type;
	enum range_kind range;
} categories[] = {
	{ "cpu_op", EVENT_RANGE, RANGE_OPERATOR },
	{ "python_function", EVENT_FRAME },
	{ "cuda_runtime", EVENT_CALL },
	{ "kernel", EVENT_KERNEL },
	{ "cuda_driver", EVENT_CALL },
	{ "gpu_memcpy", EVENT_COPY },
	{ "gpu_memset", EVENT_MEMSET },
	{ "cuda_sync", EVENT_SYNC },
	{ "user_annotation", EVENT_RANGE, RANGE_PLAIN },
	{ "Operator", EVENT_RANGE, RANGE_OPERATOR },
	{ "Runtime", EVENT_CALL },
	{ "Kernel", EVENT_KERNEL },
	{ "Memcpy", EVENT_COPY },
	{ "Memset", EVENT_MEMSET },
};

static const struct unread_device unread_devices[] = {
	{ "mtia_", "MTIA" },
	{ "xpu_", "XPU" },
	{ "hpu_", "HPU" },
	{ "glow_", "Glow" },
	{ "privateuse1_", "PrivateUse1" },
};

static unsigned by_prefix(const struct prefix *prefixes, const char *text)
{
	while (prefixes->text && !g_str_has_prefix(text, prefixes->text))
		prefixes++;
	return prefixes->value;
}

static enum memory_kind memory_after(const char *name, const char *mark)
{
	const char *found = strstr(name, mark);
	return found ? by_prefix(memories, found + strlen(mark)) : MEMORY_UNKNOWN;
}

/* A pid or a tid: a number, or a text such as "4093687616", "stream 7" or "Spans". */
static uint32_t read_id(struct fields *fields, enum field field)
{
	if (!fields_have(fields, field) || fields->values[field].type != JSON_STRING)
		return (uint32_t)fields_signed(fields, field);
	const GString *text = fields_text(fields, field);
	const char *space = strrchr(text->str, ' ');
	gint64 number;
	if (g_ascii_string_to_signed(space ? space + 1 : text->str, 10, INT64_MIN, INT64_MAX,
				     &number, NULL))
		return (uint32_t)number;
	return (uint32_t)name_hash(text->str, text->len);
}

/* A missing or negative time leaves the event untimed. */
static void read_times(struct fields *fields, struct event *event)
{
	int64_t start_ns = fields_signed(fields, ENTRY_START);
	int64_t duration_ns = fields_signed(fields, ENTRY_DURATION);
	if (!fields_have(fields, ENTRY_START) || !fields_have(fields, ENTRY_DURATION) ||
	    start_ns < 0 || duration_ns < 0)
		return;
	if (duration_ns > INT64_MAX - start_ns) {
		fields_fail(fields, ENTRY_DURATION, "plus \"ts\" overflows 64-bit nanoseconds");
		return;
	}
	event->start_ns = start_ns;
	event->end_ns = start_ns + duration_ns;
}

static void read_gpu_op(struct fields *fields, struct event *event)
{
	/* A peer copy has no "device", and is counted on its source device. */
	enum field device = fields_have(fields, ARG_FROM_DEVICE) ? ARG_FROM_DEVICE : ARG_DEVICE;
	if (!fields_have(fields, device))
		fields_fail(fields, device, "is missing from \"args\"");
	event->device = fields_unsigned(fields, device, UINT32_MAX);
	event->stream = fields_have(fields, ARG_STREAM)
				? (uint32_t)fields_signed(fields, ARG_STREAM)
				: read_id(fields, ENTRY_TID);
	event->correlation = fields_unsigned(fields, ARG_CORRELATION, INT64_MAX);
	event->graph = fields_unsigned(fields, ARG_GRAPH, INT64_MAX);
	event->graph_node = fields_unsigned(fields, ARG_GRAPH_NODE, INT64_MAX);
}

static void read_kernel(struct fields *fields, struct event *event)
{
	fields_check(fields, ARG_GRID, JSON_ARRAY);
	fields_check(fields, ARG_BLOCK, JSON_ARRAY);
	event->grid_x = fields_unsigned(fields, GRID_X, INT64_MAX);
	event->grid_y = fields_unsigned(fields, GRID_Y, INT64_MAX);
	event->grid_z = fields_unsigned(fields, GRID_Z, INT64_MAX);
	event->block_x = fields_unsigned(fields, BLOCK_X, INT64_MAX);
	event->block_y = fields_unsigned(fields, BLOCK_Y, INT64_MAX);
	event->block_z = fields_unsigned(fields, BLOCK_Z, INT64_MAX);
	event->registers = fields_unsigned(fields, ARG_REGISTERS, INT64_MAX);
	event->shared_bytes = fields_unsigned(fields, ARG_SHARED_BYTES, INT64_MAX);
}

/* The name is like "Memcpy HtoD (Pageable -> Device)". */
static void read_copy(struct fields *fields, const char *name, struct event *event)
{
	event->count = 1;
	event->bytes = fields_unsigned(fields, ARG_BYTES, IMPORT_MAX_BYTES);
	event->direction = by_prefix(directions, name);
	event->src = memory_after(name, "(");
	event->dst = memory_after(name, "-> ");
	event->peer_device = fields_unsigned(fields, ARG_TO_DEVICE, UINT32_MAX);
	event->pulled = fields_have(fields, ARG_IN_DEVICE) &&
			fields_unsigned(fields, ARG_IN_DEVICE, UINT32_MAX) != event->device;
}

/*
 * The trace has no entry for cudaEventRecord's effect, but a wait for a CUDA event gives the
 * correlation id and the stream of the call that recorded it. That is all that an event record
 * holds, so one is made from it. Either is -1 where the profiler did not know.
 */
static void read_sync(struct kineto_process *process, struct fields *fields, const char *name,
		      struct event *event, struct batch *batch)
{
	event->kind = by_prefix(syncs, name);
	event->correlation = fields_unsigned(fields, ARG_CORRELATION, INT64_MAX);
	event->device = (uint32_t)fields_signed(fields, ARG_DEVICE);
	event->stream = (uint32_t)fields_signed(fields, ARG_STREAM);
	event->cuda_event = (uint32_t)fields_signed(fields, ARG_WAITED_EVENT);

	int64_t stream = fields_signed(fields, ARG_WAITED_STREAM);
	int64_t recording = fields_signed(fields, ARG_WAITED_CORRELATION);
	if (recording <= 0 || stream < 0)
		return;
	event->recording = recording;
	uint64_t *recent = &process->event_records[recording % RECENT_EVENT_RECORDS];
	if (*recent == event->recording)
		return;
	*recent = recording;
	batch_add(batch, &(struct event){ .type = EVENT_EVENT_RECORD,
					  .correlation = recording,
					  .device = event->device,
					  .stream = stream,
					  .cuda_event = event->cuda_event,
					  .recording = event->recording });
}

/* A call's pid is always that of the process, so it wins over a range's, which may be invented. */
static void read_thread(struct kineto_process *process, struct fields *fields, struct event *event)
{
	uint32_t pid = read_id(fields, ENTRY_PID);
	event->thread = read_id(fields, ENTRY_TID);
	if (event->type == EVENT_CALL && process->has_call)
		process->merged |= pid != process->pid;
	else if (event->type == EVENT_CALL || !process->has_pid)
		process->pid = pid;
	process->has_pid = true;
	process->has_call |= event->type == EVENT_CALL;
}

/* A host thread's name is like "thread 639 (pt_autograd_0)"; a stream's is "stream 7". */
static void convert_metadata(struct kineto_process *process, struct fields *fields,
			     struct batch *batch)
{
	const char *what = fields_text(fields, ENTRY_NAME)->str;
	if (!strcmp(what, "process_name")) {
		/* Devices have such entries too, and they may come first. */
		if (!process->program ||
		    (process->has_pid && read_id(fields, ENTRY_PID) == process->pid)) {
			g_free(process->program);
			process->program = g_strdup(fields_text(fields, ARG_NAME)->str);
		}
	} else if (!strcmp(what, "thread_name")) {
		const char *label = fields_text(fields, ARG_NAME)->str;
		const char *name = strchr(label, '(');
		if (!name || !g_str_has_prefix(label, "thread ") || !g_str_has_suffix(name, ")"))
			return;
		batch_add(batch, &(struct event){
					 .type = EVENT_THREAD,
					 .thread = read_id(fields, ENTRY_TID),
					 .name = batch_text(batch, name + 1, strlen(name) - 2),
				 });
	}
}

static const struct category *find_category(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(categories); i++) {
		if (*categories[i].name == *name && !strcmp(categories[i].name, name))
			return &categories[i];
	}
	return NULL;
}

bool kineto_reads_args(const struct fields *fields)
{
	const struct value *name = &fields->values[ENTRY_CATEGORY];
	if (!fields_have(fields, ENTRY_CATEGORY) || name->type != JSON_STRING)
		return true;
	const struct category *category = find_category(name->text->str);
	if (category && category->type == EVENT_RANGE)
		return kineto_may_be_collective(fields);
	return !category || category->type != EVENT_FRAME;
}

static void note_unread(struct kineto_process *process, const char *category)
{
	for (size_t i = 0; i < G_N_ELEMENTS(unread_devices); i++)
		if (g_str_has_prefix(category, unread_devices[i].prefix))
			process->unread = &unread_devices[i];
	process->has_counters |= g_str_equal(category, "cuda_profiler_range");
	process->has_known_category |= process->unread != NULL;
}

/* Keeps the least value but 0. */
static void lower(uint64_t *least, uint64_t value)
{
	if (value && (!*least || value < *least))
		*least = value;
}

static void extend_cycle(struct event *cycle, const struct event *event, const char *name)
{
	lower(&cycle->start_ns, event->end_ns ? MAX(event->start_ns, 1) : 0);
	cycle->end_ns = MAX(cycle->end_ns, event->end_ns);
	if (event->type == EVENT_RANGE && event->kind == RANGE_STEP)
		lower(&cycle->first_step,
		      g_ascii_strtoull(name + strlen(STEP_PREFIX), NULL, 10) + 1);
	if (event->type == EVENT_CALL) {
		lower(&cycle->first_correlation, event->correlation);
		cycle->last_correlation = MAX(cycle->last_correlation, event->correlation);
	}
}

void kineto_convert(struct kineto_process *process, struct fields *fields, struct batch *batch)
{
	char phase = *fields_text(fields, ENTRY_PHASE)->str;
	if (phase == 'M')
		convert_metadata(process, fields, batch);
	if (phase != 'X')
		return;
	const struct category *category = find_category(fields_text(fields, ENTRY_CATEGORY)->str);
	process->has_known_category |= category != NULL;
	if (!category) {
		note_unread(process, fields_text(fields, ENTRY_CATEGORY)->str);
		return;
	}

	struct event event = { .type = category->type };
	const GString *name = fields_text(fields, ENTRY_NAME);
	fields_check(fields, ENTRY_ARGS, JSON_OBJECT);
	read_times(fields, &event);
	switch (event.type) {
	case EVENT_FRAME:
		/* Frames outlast the profiled time, and some have no pid, so they shape no process.
		 */
		event.thread = read_id(fields, ENTRY_TID);
		if (!fields->error)
			kineto_add_frame(name, &event, batch);
		return;
	case EVENT_RANGE:
		read_thread(process, fields, &event);
		event.kind =
			g_str_has_prefix(name->str, STEP_PREFIX) ? RANGE_STEP : category->range;
		event.name_id = batch_name(batch, 0, name->str, name->len);
		break;
	case EVENT_CALL:
		read_thread(process, fields, &event);
		event.correlation = fields_unsigned(fields, ARG_CORRELATION, INT64_MAX);
		event.name_id = batch_call_name(batch, 0, name->str, name->len);
		break;
	case EVENT_KERNEL:
		read_gpu_op(fields, &event);
		read_kernel(fields, &event);
		event.name_id = batch_name(batch, 0, name->str, name->len);
		break;
	case EVENT_COPY:
		read_gpu_op(fields, &event);
		read_copy(fields, name->str, &event);
		break;
	case EVENT_MEMSET:
		read_gpu_op(fields, &event);
		event.bytes = fields_unsigned(fields, ARG_BYTES, IMPORT_MAX_BYTES);
		event.dst = memory_after(name->str, "(");
		break;
	default:
		read_sync(process, fields, name->str, &event, batch);
	}
	extend_cycle(&process->cycle, &event, name->str);
	process->has_work |= event.type == EVENT_KERNEL || event.type == EVENT_COPY ||
			     event.type == EVENT_MEMSET;
	if (fields->error)
		return;
	batch_add(batch, &event);
	if (event.type == EVENT_KERNEL || event.type == EVENT_RANGE)
		kineto_add_collective(fields, &event, batch);
}
