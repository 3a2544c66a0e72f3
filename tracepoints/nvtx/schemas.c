#include "tracepoints/nvtx/schemas.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/nvtx/strings.h"

#define MAX_SCHEMAS 4096
#define BUCKETS 64

/* Where an entry lies in a payload. It has no bytes if the schema lacks it. */
struct place {
	size_t offset, bytes;
};

struct schema {
	const struct schema *next;
	const char *domain, *name;
	uint64_t id;
	struct place numbers[SCHEMA_NUMBERS], message;
	bool message_is_pointer;
};

static const char *const number_names[SCHEMA_NUMBERS] = {
	[SCHEMA_COMMUNICATOR] = "NCCL communicator ID",
	[SCHEMA_PARENT] = "Parent NCCL communicator ID",
	[SCHEMA_RANKS] = "No. of ranks",
	[SCHEMA_DEVICES] = "No. of devices",
	[SCHEMA_BYTES] = "Message size [bytes]",
};

/* Schemas are never changed or freed, so readers need no lock. */
static const struct schema *_Atomic buckets[BUCKETS];

static bool is_text(const struct nvtx_entry *entry)
{
	return entry->type == NVTX_TYPE_CSTRING || entry->type == NVTX_TYPE_CSTRING_UTF8;
}

/* A text of no given length is a pointer to one. */
static bool is_pointer(const struct nvtx_entry *entry)
{
	return entry->type == NVTX_TYPE_REGISTERED_STRING || (is_text(entry) && !entry->length);
}

/* The size of a single number, a pointer or a text of fixed length; 0 for anything else. */
static size_t bytes_of(const struct nvtx_entry *entry)
{
	/* From char to void *, as NVTX numbers them. */
	static const uint8_t numbers[] = { 0, 1, 1, 2, 2, 4, 4, 8, 8, 8, 8, 1,
					   1, 2, 2, 4, 4, 8, 8, 4, 8, 0, 8, 8 };
	uint64_t layout = entry->flags & NVTX_ENTRY_LAYOUT;
	if (is_pointer(entry))
		return layout ? 0 : sizeof(void *);
	if (is_text(entry))
		return !layout || layout == NVTX_ENTRY_FIXED_ARRAY ? entry->length : 0;
	if (layout)
		return 0;
	if (entry->type == NVTX_TYPE_CATEGORY || entry->type == NVTX_TYPE_COLOR)
		return sizeof(uint32_t);
	return entry->type < sizeof numbers ? numbers[entry->type] : 0;
}

static void note_entry(struct schema *schema, const struct nvtx_entry *entry, struct place place)
{
	bool text = is_text(entry) || is_pointer(entry);
	if (text && (entry->flags & NVTX_ENTRY_USE) == NVTX_ENTRY_MESSAGE) {
		schema->message = place;
		schema->message_is_pointer = is_pointer(entry);
	}
	for (int i = 0; !text && entry->name && i < SCHEMA_NUMBERS; i++)
		if (place.bytes >= sizeof(uint32_t) && strcmp(entry->name, number_names[i]) == 0)
			schema->numbers[i] = place;
}

/* An entry with no offset follows the one before it, if that can be measured. */
static void note_entries(struct schema *schema, const struct nvtx_schema *given)
{
	size_t count = given->given & NVTX_GIVEN_COUNT && given->count ? given->count : SIZE_MAX;
	size_t packing = given->given & NVTX_GIVEN_ALIGNMENT ? given->alignment : 0, end = 0;
	bool end_is_known = true;
	for (const struct nvtx_entry *entry = given->entries; count-- && entry->type; entry++) {
		size_t bytes = bytes_of(entry);
		end_is_known = bytes && (end_is_known || entry->offset);
		if (!end_is_known)
			continue;
		size_t alignment = is_text(entry) && entry->length ? 1 : bytes;
		alignment = packing && packing < alignment ? packing : alignment;
		size_t offset = entry->offset ?: (end + alignment - 1) / alignment * alignment;
		note_entry(schema, entry, (struct place){ offset, bytes });
		end = offset + bytes;
	}
}

uint64_t schemas_register(const char *domain, const struct nvtx_schema *given)
{
	static _Atomic uint64_t registered;
	uint64_t number = registered++;
	struct schema *schema = given && number < MAX_SCHEMAS ? calloc(1, sizeof *schema) : NULL;
	if (!schema)
		return 0;
	schema->domain = domain;
	schema->id = given->given & NVTX_GIVEN_ID && given->id ? given->id
							       : NVTX_FIRST_DYNAMIC_ID + number;
	if (given->given & NVTX_GIVEN_NAME && given->name)
		schema->name = strings_intern(given->name);
	if (given->given & NVTX_GIVEN_ENTRIES && given->entries &&
	    given->type == NVTX_SCHEMA_STATIC)
		note_entries(schema, given);
	const struct schema *_Atomic *bucket = &buckets[schema->id % BUCKETS];
	schema->next = *bucket;
	while (!atomic_compare_exchange_weak(bucket, &schema->next, schema))
		continue;
	return schema->id;
}

static const struct schema *find(const char *domain, const struct nvtx_payload *payload)
{
	const struct schema *schema = buckets[payload->schema % BUCKETS];
	while (schema && (schema->id != payload->schema || schema->domain != domain))
		schema = schema->next;
	return schema;
}

/* NULL if the payload does not reach that far. */
static const void *locate(const struct nvtx_payload *payload, struct place place)
{
	bool within = place.bytes && place.bytes <= payload->size &&
		      place.offset <= payload->size - place.bytes;
	return within && payload->data ? (const char *)payload->data + place.offset : NULL;
}

bool schemas_read_number(const char *domain, struct nvtx_payloads payloads,
			 enum schema_number which, uint64_t *value)
{
	for (size_t i = 0; payloads.all && i < payloads.count; i++) {
		const struct schema *schema = find(domain, &payloads.all[i]);
		const void *at = schema ? locate(&payloads.all[i], schema->numbers[which]) : NULL;
		if (at) {
			/* CUDA runs on little-endian machines only. */
			*value = 0;
			memcpy(value, at, schema->numbers[which].bytes);
			return true;
		}
	}
	return false;
}

const char *schemas_read_message(const char *domain, struct nvtx_payloads payloads, char *text,
				 size_t size)
{
	const char *name = NULL;
	for (size_t i = 0; payloads.all && i < payloads.count; i++) {
		const struct schema *schema = find(domain, &payloads.all[i]);
		const char *at = schema ? locate(&payloads.all[i], schema->message) : NULL;
		if (at && schema->message_is_pointer) {
			memcpy(&name, at, sizeof name);
			return name;
		}
		if (at) {
			size_t length = schema->message.bytes < size ? schema->message.bytes : size;
			snprintf(text, size, "%.*s", (int)length, at);
			return text;
		}
		if (schema && !name)
			name = schema->name;
	}
	return name;
}
