#include "tracepoints/nvtx/strings.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "tracepoints/events/names.h"

#define BUCKETS 4096
#define REPLACEMENT_CHARACTER 0xfffd

struct entry {
	struct entry *next;
	char text[];
};

/* Without a lock, so that fork() cannot leave one held. */
static struct entry *_Atomic buckets[BUCKETS];

/* The C library converts only to the locale's encoding, which is ASCII unless a program sets it. */
char *strings_narrow(const wchar_t *wide, char *text, size_t size)
{
	static const unsigned char leads[] = { 0x00, 0xc0, 0xe0, 0xf0 };
	size_t length = 0;
	for (; wide && *wide; wide++) {
		uint32_t code = (uint32_t)*wide;
		if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
			code = REPLACEMENT_CHARACTER;
		int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
		if (length + more + 1 >= size)
			break;
		text[length++] = (char)(leads[more] | code >> 6 * more);
		while (more--)
			text[length++] = (char)(0x80 | (code >> 6 * more & 0x3f));
	}
	text[length] = '\0';
	return text;
}

const char *strings_intern(const char *text)
{
	if (!text)
		return NULL;
	size_t length = strlen(text);
	struct entry *_Atomic *bucket = &buckets[name_hash(text, length) % BUCKETS];
	struct entry *first = *bucket;
	for (;;) {
		for (struct entry *entry = first; entry; entry = entry->next)
			if (strcmp(entry->text, text) == 0)
				return entry->text;

		struct entry *added = malloc(sizeof *added + length + 1);
		if (!added)
			return NULL;
		added->next = first;
		memcpy(added->text, text, length + 1);
		if (atomic_compare_exchange_strong(bucket, &first, added))
			return added->text;
		free(added);
	}
}
