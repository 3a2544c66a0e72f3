/*
 * The tables of an Nsight Systems SQLite export that the importer reads, and its state while it
 * converts their rows. The tables that hold the user's environment and command lines are never
 * opened, and a string is taken from StringIds only where a row refers to it.
 */
#pragma once

#include "plugin/babeltrace2/import/batch.h"
#include "plugin/babeltrace2/import/sqlite_rows.h"

/* One row of any table. Columns that need no conversion go straight into the event. */
struct nsys_row {
	struct event event;
	int64_t start_ns, end_ns; /* from the start of the session */
	uint64_t global_id;	  /* packs a machine, a pid and a thread */
	const char *text, *other_text;
	int64_t code, chain, src_kind, dst_kind, src_device, dst_device;
	uint64_t dynamic_shared_bytes;
	uint64_t hardware, machine, pid, domain;
	struct sql_blob payload;
};

struct nsys_process {
	uint64_t id;
	char *program, *rank; /* owned */
	int64_t last_ns;
	GHashTable *streams;  /* id -> device ordinal, of the streams that ran something */
	GHashTable *ordinals; /* the set of devices that ran something */
	GHashTable *gpus;     /* ordinal -> the export's id for that GPU */
};

struct nsys_export {
	struct batch *batch; /* weak */
	int64_t epoch_ns;
	GTree *processes;	 /* id -> struct nsys_process *, of those that had events */
	GArray *gpus;		 /* struct nsys_gpu */
	GHashTable *domains;	 /* pid, NVTX domain -> its name, owned */
	GHashTable *schemas;	 /* NVTX domain, schema -> struct schema *, owned */
	GHashTable *group_sizes; /* NCCL communicator -> its ranks */
	GArray *warnings;	 /* struct nsys_warning; NULL for none */
	sqlite3_stmt *chains;	 /* owned; NULL if there are no call chains */
	bool chains_from_zero;	 /* calls number them so, and their table does not */
	int64_t whole_graphs, open_ranges;
};

struct nsys_table {
	const char *name;
	enum event_type type;
	const struct sql_column *columns;
	/*
	 * Completes the row's event, or only notes the row in `export`, and returns whether to send
	 * the event. An activity's event already has its process, thread and times. NULL sends each
	 * event as it is.
	 */
	bool (*convert)(struct nsys_export *export, struct nsys_row *row);
};

/* Each array ends with a table that has no name. Definitions are read after the activities. */
extern const struct nsys_table nsys_activities[], nsys_definitions[];

void nsys_export_init(struct nsys_export *export, struct batch *batch);
void nsys_export_release(struct nsys_export *export);

struct nsys_process *nsys_get_or_add_process(struct nsys_export *export, uint64_t global_id);

/* NULL if it had no events. */
struct nsys_process *nsys_find_process(const struct nsys_export *export, uint64_t global_id);

/* Converters for tables whose rows are only noted. The schemas come before NVTX_EVENTS. */
bool nsys_convert_payload_entry(struct nsys_export *export, struct nsys_row *row);
bool nsys_convert_diagnostic(struct nsys_export *export, struct nsys_row *row);

/* Adds a collective if the NVTX range of that name and row is an NCCL call with a payload. */
void nsys_add_collective(struct nsys_export *export, const struct nsys_row *row, const char *name);

void nsys_open_chains(struct nsys_export *export, sqlite3 *database);

/* Defines the stack of a call's chain, and returns its id; 0 if it has none, or another call's. */
uint64_t nsys_stack(struct nsys_export *export, const struct nsys_row *call);

/* Adds the notices for the noted warnings. */
void nsys_add_warnings(const struct nsys_export *export, uint64_t first_process);

/* Once all tables are read, adds the events that define processes and devices. */
void nsys_define(struct nsys_export *export);

#define NSYS_ID_BITS 24
#define NSYS_ID_MASK ((1U << NSYS_ID_BITS) - 1)

/* clang-format off */
#define NSYS_COLUMN(name, type, member) { name, SQL_##type, offsetof(struct nsys_row, member) }
#define NSYS_REQUIRED(name, type, member) { name, SQL_##type, offsetof(struct nsys_row, member), true }
#define NSYS_COLUMNS(...) (const struct sql_column[]){ __VA_ARGS__, { NULL } }
/* clang-format on */
