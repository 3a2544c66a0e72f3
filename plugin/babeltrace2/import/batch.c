#include "plugin/babeltrace2/import/batch.h"

#include <string.h>

#include "tracepoints/events/names.h"

struct batch *batch_new(void)
{
	struct batch *batch = g_new(struct batch, 1);
	batch->events = g_array_new(false, false, sizeof(struct event));
	batch->texts = g_string_chunk_new(NAME_MAX_BYTES);
	batch->name_ids = g_hash_table_new(NULL, NULL);
	return batch;
}

void batch_free(struct batch *batch)
{
	g_array_unref(batch->events);
	g_string_chunk_free(batch->texts);
	g_hash_table_unref(batch->name_ids);
	g_free(batch);
}

void batch_clear(struct batch *batch)
{
	g_array_set_size(batch->events, 0);
	g_string_chunk_clear(batch->texts);
}

void batch_add(struct batch *batch, const struct event *event)
{
	g_array_append_vals(batch->events, event, 1);
}

const char *batch_text(struct batch *batch, const char *text, size_t length)
{
	if (!length)
		return NULL;

	size_t kept = MIN(length, NAME_MAX_BYTES);
	char *copy = g_string_chunk_insert_len(batch->texts, text, (gssize)kept);
	/* A null byte would end the text early, and so make different names equal. */
	for (char *null = copy; (null = memchr(null, '\0', copy + kept - null));)
		*null = '?';
	if (kept < length)
		memcpy(copy + kept - strlen(NAME_CUT_MARK), NAME_CUT_MARK, sizeof(NAME_CUT_MARK));
	return copy;
}

const char *batch_string(struct batch *batch, const char *text)
{
	return text ? batch_text(batch, text, strlen(text)) : NULL;
}

uint64_t batch_name(struct batch *batch, uint64_t process, const char *text, size_t length)
{
	if (!length) {
		text = NAME_UNNAMED;
		length = strlen(text);
	} else if (length > NAME_MAX_BYTES || memchr(text, '\0', length)) {
		text = batch_text(batch, text, length);
		length = strlen(text);
	}

	uint64_t id = name_hash(text, length);
	if (!g_hash_table_contains(batch->name_ids, (void *)id)) {
		g_hash_table_add(batch->name_ids, (void *)id);
		batch_add(batch, &(struct event){ .type = EVENT_NAME,
						  .process = process,
						  .name_id = id,
						  .name = batch_text(batch, text, length) });
	}
	return id;
}

uint64_t batch_call_name(struct batch *batch, uint64_t process, const char *text, size_t length)
{
	size_t digits = length;
	while (digits && g_ascii_isdigit(text[digits - 1]))
		digits--;
	if (digits < length && digits > 2 && !memcmp(text + digits - 2, "_v", 2))
		length = digits - 2;
	return batch_name(batch, process, text, length);
}

static uint64_t text_hash(const char *text)
{
	return text ? name_hash(text, strlen(text)) : 0;
}

uint64_t batch_stack(struct batch *batch, struct event *stack)
{
	const uint64_t parts[] = { stack->caller_id, stack->kind, stack->line,
				   text_hash(stack->name), text_hash(stack->file) };
	uint64_t hash = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
		hash = (hash + parts[i] + 1) * UINT64_C(0x9e3779b97f4a7c15);
		hash ^= hash >> 32;
	}
	stack->stack_id = hash ?: 1;
	if (g_hash_table_add(batch->name_ids, (void *)stack->stack_id))
		batch_add(batch, stack);
	return stack->stack_id;
}

void batch_notice(struct batch *batch, uint64_t process, enum notice_kind kind, const char *format,
		  ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	batch_add(batch, &(struct event){ .type = EVENT_NOTICE,
					  .process = process,
					  .kind = kind,
					  .name = batch_string(batch, text) });
}
