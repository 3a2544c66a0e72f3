/*
 * The reader of the JSON traces of the PyTorch profiler (Kineto). A file is one process. Its
 * entries become events as they are parsed. The other members (devices, rank, time base) may come
 * before or after the entries, so they are kept and sent last.
 */
#include <string.h>

#include "analysis/base/error.h"
#include "plugin/babeltrace2/import/kineto_entry.h"
#include "plugin/babeltrace2/import/kineto_repair.h"
#include "plugin/babeltrace2/import/reader.h"
#include "tracepoints/events/names.h"

/* How far to read to recognise a file. A large job's description precedes the first entry. */
#define RECOGNISE_BYTES (16 << 20)
#define MAX_DEVICES 1024
#define MAX_DEPTH 7

struct frame {
	enum container container;
	int64_t count; /* of its values so far, the current one included */
};

struct kineto {
	struct json_stream *stream;
	struct batch *batch; /* weak */
	struct fields fields;
	struct kineto_process process;
	struct frame frames[MAX_DEPTH]; /* a stack; entry 0 stands for outside the document */
	struct frame *top;
	enum field field; /* whose value is next */
	bool overflowed;  /* the profiler ran out of buffers */
	/* The frame around the value that may be repaired, its count then, and the value's field.
	 */
	struct frame *resume_top;
	int64_t resume_count;
	enum field resume_field;
	int64_t repaired;
	struct batch *devices; /* their definitions, which are sent last */
};

static void add_device(struct kineto *kineto, int64_t index)
{
	struct fields *fields = &kineto->fields;
	struct event event = {
		.type = EVENT_DEVICE,
		.device = fields_have(fields, DEVICE_ID)
				  ? fields_unsigned(fields, DEVICE_ID, UINT32_MAX)
				  : (uint64_t)index,
		.name = batch_string(kineto->devices, fields_text(fields, DEVICE_NAME)->str),
	};
	event.memory_bytes = fields_unsigned(fields, DEVICE_MEMORY, INT64_MAX);
	event.multiprocessors = fields_unsigned(fields, DEVICE_MULTIPROCESSORS, INT32_MAX);
	event.compute_major = fields_unsigned(fields, DEVICE_MAJOR, INT32_MAX);
	event.compute_minor = fields_unsigned(fields, DEVICE_MINOR, INT32_MAX);
	batch_add(kineto->devices, &event);
}

static enum json_action leave(struct kineto *kineto)
{
	struct fields *fields = &kineto->fields;
	enum container container = kineto->top->container;
	int64_t number = (--kineto->top)->count;
	if (container == CONTAINER_EVENT) {
		kineto_convert(&kineto->process, fields, kineto->batch);
		fields_clear(fields, ENTRY_PHASE, BLOCK_Z);
	} else if (container == CONTAINER_DEVICE) {
		if (kineto->devices->events->len == MAX_DEVICES)
			return json_stream_fail(kineto->stream, "devices pass the limit of %d",
						MAX_DEVICES);
		add_device(kineto, number - 1);
		fields_clear(fields, DEVICE_ID, DEVICE_MULTIPROCESSORS);
	}
	if (!fields->error)
		return JSON_GO_ON;
	return json_stream_fail(kineto->stream, "in %s %" G_GINT64_FORMAT ", which ends here, %s",
				container == CONTAINER_EVENT ? "event" : "device", number,
				fields->error);
}

static enum json_action enter(struct kineto *kineto, enum container container)
{
	if (container == CONTAINER_NONE)
		return JSON_SKIP;
	*++kineto->top = (struct frame){ container };
	return JSON_GO_ON;
}

/* A member outside the entries has only one valid type, so it is checked at once. */
static void check_header(struct fields *fields, enum field field)
{
	if (field == ROOT_EVENTS || field == ROOT_DEVICES || field == ROOT_OLD_DEVICES)
		fields_check(fields, field, JSON_ARRAY);
	else if (field == ROOT_JOB)
		fields_check(fields, field, JSON_OBJECT);
	else if (field == ROOT_HOST)
		fields_check(fields, field, JSON_STRING);
	else if (field == ROOT_BASE)
		fields_unsigned(fields, field, INT64_MAX);
	else if (field == JOB_RANK || field == JOB_SIZE)
		fields_signed(fields, field);
}

static enum json_action read_member(struct kineto *kineto, enum field field, enum json_token token,
				    const char *text, size_t length)
{
	if (field == FIELD_NONE)
		return JSON_SKIP;
	fields_store(&kineto->fields, field, token, text, length);
	if (field == ENTRY_PHASE && token == JSON_STRING && !kineto_reads_phase(text, length)) {
		fields_clear(&kineto->fields, ENTRY_PHASE, BLOCK_Z);
		kineto->top--;
		return JSON_LEAVE;
	}
	if (field == ENTRY_ARGS && !kineto_reads_args(&kineto->fields))
		return JSON_SKIP;
	if (field <= JOB_SIZE) {
		check_header(&kineto->fields, field);
		if (kineto->fields.error)
			return json_stream_fail(kineto->stream, "%s", kineto->fields.error);
	}
	return token >= JSON_OBJECT ? enter(kineto, field_container(field, token)) : JSON_GO_ON;
}

static enum json_action enter_document(struct kineto *kineto, enum json_token token)
{
	if (token == JSON_ARRAY)
		return enter(kineto, CONTAINER_EVENTS);
	return enter(kineto, token == JSON_OBJECT ? CONTAINER_ROOT : CONTAINER_NONE);
}

/* Whether it has a key that other traces in Chrome's format lack. */
static bool has_header(const struct fields *fields)
{
	return fields_have(fields, ROOT_DEVICES) || fields_have(fields, ROOT_OLD_DEVICES) ||
	       fields_have(fields, ROOT_JOB) || fields_have(fields, ROOT_BASE);
}

static enum json_repair repair(void *data, const char *text, size_t *length, GString *valid)
{
	struct kineto *kineto = data;
	enum json_repair result = kineto_repair(text, length, valid);
	if (result != JSON_REPAIRED)
		return result;
	kineto->repaired++;
	kineto->top = kineto->resume_top;
	kineto->top->count = kineto->resume_count;
	kineto->field = kineto->resume_field;
	fields_clear(&kineto->fields, DEVICE_ID, BLOCK_Z);
	return result;
}

/* An entry may be repaired, and so may a member of the root once the file looks like a trace. */
static void allow_repair(struct kineto *kineto, bool allowed)
{
	kineto->resume_top = kineto->top;
	kineto->resume_count = kineto->top->count;
	kineto->resume_field = kineto->field;
	json_stream_allow_repair(kineto->stream, allowed ? repair : NULL);
}

static bool may_repair_member(const struct kineto *kineto)
{
	const struct fields *fields = &kineto->fields;
	return kineto->field != ROOT_EVENTS &&
	       (has_header(fields) || fields_have(fields, ROOT_VERSION) ||
		fields_have(fields, ROOT_EVENTS));
}

static enum json_action on_token(void *data, enum json_token token, const char *text, size_t length)
{
	struct kineto *kineto = data;
	enum container container = kineto->top->container;
	if (token == JSON_KEY) {
		kineto->field = field_by_key(&kineto->fields, container, text, length);
		if (container == CONTAINER_ROOT)
			allow_repair(kineto, may_repair_member(kineto));
		return JSON_GO_ON;
	}
	if (token == JSON_END) {
		/* What has been converted must not be again. */
		if (container == CONTAINER_EVENT || container == CONTAINER_EVENTS)
			allow_repair(kineto, false);
		return leave(kineto);
	}
	if (container == CONTAINER_EVENTS && token == JSON_OBJECT)
		allow_repair(kineto, true);

	int64_t index = kineto->top->count++;
	switch (container) {
	case CONTAINER_NONE:
		return enter_document(kineto, token);
	case CONTAINER_EVENTS:
	case CONTAINER_DEVICES:
		if (token == JSON_OBJECT)
			return enter(kineto, container == CONTAINER_EVENTS ? CONTAINER_EVENT
									   : CONTAINER_DEVICE);
		return json_stream_fail(kineto->stream, "%s %" G_GINT64_FORMAT " is not an object",
					container == CONTAINER_EVENTS ? "event" : "device",
					index + 1);
	case CONTAINER_GRID:
	case CONTAINER_BLOCK:
		if (index > GRID_Z - GRID_X)
			return JSON_SKIP;
		return read_member(kineto,
				   (container == CONTAINER_GRID ? GRID_X : BLOCK_X) + (int)index,
				   token, text, length);
	case CONTAINER_INPUT_TYPES:
		return read_member(kineto, index == 0 ? INPUT_TYPE : FIELD_NONE, token, text,
				   length);
	case CONTAINER_INPUT_SHAPES:
		return enter(kineto, index == 0 && token == JSON_ARRAY ? CONTAINER_INPUT_SHAPE
								       : CONTAINER_NONE);
	case CONTAINER_INPUT_SHAPE:
		fields_multiply(&kineto->fields, INPUT_ELEMENTS, token, text, length);
		return JSON_SKIP;
	case CONTAINER_WARNINGS:
		kineto->overflowed |=
			token == JSON_STRING &&
			g_strstr_len(text, (gssize)length, "Exceeded max GPU buffer count");
		return JSON_SKIP;
	default:
		return read_member(kineto, kineto->field, token, text, length);
	}
}

static void *kineto_open(const char *path, struct batch *batch, GError **error)
{
	g_autofree struct kineto *kineto = g_new0(struct kineto, 1);
	kineto->stream = json_stream_open(path, on_token, kineto, error);
	if (!kineto->stream)
		return NULL;
	kineto->batch = batch;
	kineto->top = kineto->frames;
	kineto->devices = batch_new();
	fields_init(&kineto->fields);
	return g_steal_pointer(&kineto);
}

static void kineto_close(void *reader)
{
	struct kineto *kineto = reader;
	batch_free(kineto->devices);
	json_stream_close(kineto->stream);
	fields_release(&kineto->fields);
	g_free(kineto->process.program);
	g_free(kineto);
}

static bool is_trace(const struct kineto *kineto)
{
	const struct fields *fields = &kineto->fields;
	return kineto->process.has_known_category ||
	       (fields_have(fields, ROOT_EVENTS) &&
		(has_header(fields) || fields_have(fields, ROOT_VERSION)));
}

/* A damaged file counts as a trace, or a rank could be left out of a folder with no error. */
static bool may_be_trace(const struct kineto *kineto, enum json_status status)
{
	return is_trace(kineto) ||
	       (status != JSON_WHOLE &&
		(has_header(&kineto->fields) || fields_have(&kineto->fields, ROOT_EVENTS)));
}

static void explain_wrong_format(const struct kineto *kineto, enum json_status status,
				 GError **error)
{
	const char *reason =
		"it is JSON, but not a PyTorch profiler trace: it has no \"traceEvents\"";
	if (status == JSON_CUT_OFF)
		reason = "it is cut off before anything of a PyTorch profiler trace";
	else if (fields_have(&kineto->fields, ROOT_EVENTS) ||
		 kineto->frames[1].container == CONTAINER_EVENTS)
		reason = "it is JSON, but not a PyTorch profiler trace: no event has a category "
			 "such as \"cpu_op\" or \"kernel\"";
	FAIL(error, "%s. Write one with export_chrome_trace() of torch.profiler", reason);
}

static void define_process(struct kineto *kineto)
{
	struct fields *fields = &kineto->fields;
	struct batch *batch = kineto->batch;
	int64_t rank = fields_have(fields, JOB_RANK) ? fields_signed(fields, JOB_RANK) : -1;
	int64_t size = fields_signed(fields, JOB_SIZE);
	g_autofree char *rank_text = rank < 0 ? NULL : g_strdup_printf("%" G_GINT64_FORMAT, rank);
	batch_add(batch, &(struct event){
				 .type = EVENT_PROCESS,
				 .pid = kineto->process.pid,
				 .program = batch_string(batch, kineto->process.program),
				 .host = batch_string(batch, fields_text(fields, ROOT_HOST)->str),
				 .rank = batch_string(batch, rank_text),
				 .source = kineto_reader.name,
				 .world_size = CLAMP(size, 0, UINT32_MAX),
			 });
	for (guint i = 0; i < kineto->devices->events->len; i++) {
		struct event device = g_array_index(kineto->devices->events, struct event, i);
		device.name = batch_string(batch, device.name);
		batch_add(batch, &device);
	}
}

static void name_unread(const struct kineto_process *process, struct batch *batch)
{
	if (process->unread)
		batch_notice(batch, 0, process->has_work ? NOTICE_INCOMPLETE : NOTICE_NO_GPU,
			     "The trace has entries of the accelerator %s, which cutide cannot "
			     "read: it knows "
			     "CUDA and ROCm. %s",
			     process->unread->name,
			     process->has_work
				     ? "Its calls are left out, and some of its work may be."
				     : "The device's work is in no figure.");
	if (process->has_counters && !process->has_work)
		batch_notice(
			batch, 0, NOTICE_NO_GPU,
			"The profiler collected hardware counters, and then does not time kernels. "
			"Profile without profiler_metrics.");
}

static void finish(struct kineto *kineto, enum json_status status, GError **error)
{
	struct batch *batch = kineto->batch;
	int64_t base_ns = fields_signed(&kineto->fields, ROOT_BASE);
	if ((int64_t)kineto->process.cycle.end_ns > INT64_MAX - base_ns) {
		FAIL(error, "\"baseTimeNanoseconds\" plus the latest \"ts\" overflows 64-bit "
			    "nanoseconds");
		return;
	}

	define_process(kineto);
	if (base_ns)
		batch_add(batch, &(struct event){ .type = EVENT_TIME_BASE, .base_ns = base_ns });
	/* A file that is cut off may have lost its base. */
	kineto->process.cycle.type = EVENT_CYCLE;
	if (kineto->process.pid && !kineto->process.merged && (status == JSON_WHOLE || base_ns))
		batch_add(batch, &kineto->process.cycle);
	name_unread(&kineto->process, batch);
	if (kineto->process.merged)
		batch_notice(batch, 0, NOTICE_INCOMPLETE,
			     "The file merges several processes, whose GPUs and launches cannot be "
			     "told apart. Give each rank's own file instead.");
	if (kineto->repaired)
		batch_notice(batch, 0, NOTICE_REMARK,
			     "Entries that are invalid JSON, as some versions of PyTorch write "
			     "them, and "
			     "were read all the same: %" G_GINT64_FORMAT ".",
			     kineto->repaired);
	if (kineto->overflowed)
		batch_notice(
			batch, 0, NOTICE_INCOMPLETE,
			"The PyTorch profiler ran out of GPU buffers and stopped early. Profile "
			"fewer steps.");
	if (status == JSON_CUT_OFF)
		batch_notice(
			batch, 0, NOTICE_INCOMPLETE,
			"The file is cut off: the figures cover only the events before the cut.");
	else
		batch_add(batch, &(struct event){ .type = EVENT_PROCESS_END,
						  .start_ns = kineto->process.cycle.end_ns });
}

static bool kineto_read(void *reader, GError **error)
{
	struct kineto *kineto = reader;
	enum json_status status = json_stream_read(kineto->stream, error);
	if (status == JSON_MORE || status == JSON_FAILED)
		return status == JSON_MORE;
	if (may_be_trace(kineto, status))
		finish(kineto, status, error);
	else
		explain_wrong_format(kineto, status, error);
	return false;
}

static bool kineto_recognise(const char *path, GError **why)
{
	struct batch *batch = batch_new();
	struct kineto *kineto = kineto_open(path, batch, why);
	bool recognised = false;
	if (kineto) {
		g_autoptr(GError) error = NULL;
		enum json_status status = JSON_MORE;
		while (status == JSON_MORE && !is_trace(kineto) &&
		       json_stream_bytes(kineto->stream) < RECOGNISE_BYTES)
			status = json_stream_read(kineto->stream, &error);
		recognised = may_be_trace(kineto, status);
		/* If the file does not even begin as JSON, the caller can say more about it. */
		bool can_explain =
			kineto->frames[1].container || !json_stream_bytes(kineto->stream);
		if (!recognised && can_explain && error)
			g_propagate_error(why, g_steal_pointer(&error));
		else if (!recognised && can_explain)
			explain_wrong_format(kineto, status, why);
		kineto_close(kineto);
	}
	batch_free(batch);
	return recognised;
}

const struct reader_class kineto_reader = {
	.name = SOURCE_PYTORCH,
	.recognise = kineto_recognise,
	.open = kineto_open,
	.read = kineto_read,
	.close = kineto_close,
};
