#include "analysis/order/record_name.h"

#include "analysis/base/labels.h"
#include "tracepoints/events/names.h"

const char *record_name(const struct record *record, const struct names *names, GStringChunk *texts)
{
	char name[80];
	switch (record->type) {
	case RECORD_COPY:
	case RECORD_PULL:
		if (record_is_prefetch(record))
			g_snprintf(name, sizeof(name), "prefetch %s",
				   direction_labels[record->data.direction]);
		else
			g_snprintf(name, sizeof(name), "copy %s, %s to %s",
				   direction_labels[record->data.direction],
				   memory_labels[record->data.src],
				   memory_labels[record->data.dst]);
		break;
	case RECORD_MEMSET:
		return "memset";
	case RECORD_MIGRATION:
		g_snprintf(name, sizeof(name), "migration %s, %s",
			   direction_labels[record->data.direction],
			   migration_cause_labels[record->kind]);
		break;
	case RECORD_FAULT:
		return record->kind == FAULT_CPU ? "CPU page fault" : "GPU page fault";
	case RECORD_OVERHEAD:
		g_snprintf(name, sizeof(name), "overhead: %s", overhead_kind_labels[record->kind]);
		break;
	default:
		return record->name ? names_text(names, record->name) : NAME_UNNAMED;
	}
	return g_string_chunk_insert_const(texts, name);
}
