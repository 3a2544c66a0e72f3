/*
 * Converts the NVTX payloads of NCCL's calls in an Nsight Systems export into collectives. A
 * payload is a header and then a struct, whose members the table NVTX_PAYLOAD_SCHEMA_ENTRIES names.
 */
#include <string.h>

#include "analysis/base/pair_table.h"
#include "analysis/order/communication.h"
#include "plugin/babeltrace2/import/nsys_tables.h"
#include "plugin/babeltrace2/import/reader.h"

#define HEADER_BYTES 32
#define SCHEMA_OFFSET 8
#define MAX_SCHEMAS 1024
#define MAX_COMMUNICATORS 65536

enum member {
	MEMBER_COMMUNICATOR,
	MEMBER_BYTES,
	MEMBER_RANKS,
	MEMBER_COUNT
};

static const struct {
	const char *name;
	size_t bytes;
} members[MEMBER_COUNT] = { { "NCCL communicator ID", 8 },
			    { "Message size [bytes]", 8 },
			    { "No. of ranks", 4 } };

/* Where each member ends in the struct; 0 if it has none such. */
struct schema {
	uint32_t ends[MEMBER_COUNT];
};

bool nsys_convert_payload_entry(struct nsys_export *export, struct nsys_row *row)
{
	for (enum member member = 0; row->text && member < MEMBER_COUNT; member++) {
		if (!g_str_equal(row->text, members[member].name) ||
		    g_hash_table_size(export->schemas) == MAX_SCHEMAS)
			continue;
		struct schema *schema =
			pair_table_get_or_add(export->schemas, (uint32_t)row->domain,
					      (uint32_t)row->code, sizeof(*schema));
		schema->ends[member] = (uint16_t)row->event.bytes + (uint32_t)members[member].bytes;
	}
	return false;
}

/* 0 if the payload lacks it. */
static uint64_t read_member(const struct nsys_row *row, const struct schema *schema,
			    enum member member)
{
	size_t end = HEADER_BYTES + schema->ends[member];
	uint64_t value = 0;
	if (schema->ends[member] && end <= row->payload.length)
		memcpy(&value, row->payload.data + end - members[member].bytes,
		       members[member].bytes);
	return GUINT64_FROM_LE(value);
}

void nsys_add_collective(struct nsys_export *export, const struct nsys_row *row, const char *name)
{
	uint32_t id;
	if (row->payload.length < HEADER_BYTES || !row->event.start_ns)
		return;
	memcpy(&id, row->payload.data + SCHEMA_OFFSET, sizeof(id));
	const struct schema *schema = g_hash_table_lookup(
		export->schemas, pair((uint32_t)row->domain, GUINT32_FROM_LE(id)));
	if (!schema)
		return;
	struct event event = { .type = EVENT_IMPORTED_COLLECTIVE,
			       .process = row->event.process,
			       .thread = row->event.thread,
			       .time_ns = row->event.start_ns,
			       .kind = range_collective(name) };
	event.communicator = read_member(row, schema, MEMBER_COMMUNICATOR);
	uint64_t ranks = read_member(row, schema, MEMBER_RANKS);
	void *key = (void *)event.communicator;
	if (ranks && key && g_hash_table_size(export->group_sizes) < MAX_COMMUNICATORS)
		g_hash_table_insert(export->group_sizes, key, (void *)ranks);
	event.group_size = (uint64_t)g_hash_table_lookup(export->group_sizes, key);

	/* For these NCCL gives one rank's share. */
	bool shared = event.kind == COLLECTIVE_ALL_GATHER || event.kind == COLLECTIVE_ALL_TO_ALL ||
		      event.kind == COLLECTIVE_REDUCE_SCATTER || event.kind == COLLECTIVE_GATHER ||
		      event.kind == COLLECTIVE_SCATTER;
	if (__builtin_mul_overflow(read_member(row, schema, MEMBER_BYTES),
				   shared ? event.group_size : 1, &event.bytes) ||
	    event.bytes > IMPORT_MAX_BYTES)
		event.bytes = 0;
	if (event.kind)
		batch_add(export->batch, &event);
}
