/* Looks up the call chains of an Nsight Systems export. It has a chain for each call, however
 * alike. */
#include <string.h>

#include "plugin/babeltrace2/import/nsys_tables.h"

#define TABLE "CUDA_CALLCHAINS"
#define QUERY                                                      \
	"SELECT s.value, m.value, c.unresolved FROM " TABLE " c "  \
	"LEFT JOIN StringIds s ON s.id = c.symbol "                \
	"LEFT JOIN StringIds m ON m.id = c.module WHERE c.id = ? " \
	"ORDER BY c.stackDepth DESC"

static bool is_key(sqlite3 *database, const char *table)
{
	int key = 0;
	sqlite3_table_column_metadata(database, "main", table, "id", NULL, NULL, NULL, &key, NULL);
	return key;
}

/* In Nsight Systems 2022.2, calls count chains from 0 and the table from 1. */
static bool counts_from_zero(sqlite3 *database)
{
	g_autoptr(sqlite3_stmt) query = NULL;
	sqlite3_prepare_v2(
		database,
		"SELECT min(callchainId) = 0 AND max(callchainId) + 1 = (SELECT max(id) FROM " TABLE
		") FROM CUPTI_ACTIVITY_KIND_RUNTIME",
		-1, &query, NULL);
	return query && sqlite3_step(query) == SQLITE_ROW && sqlite3_column_int(query, 0);
}

/* Without the keys that an export has, each call would cost a search of both tables. */
void nsys_open_chains(struct nsys_export *export, sqlite3 *database)
{
	if (is_key(database, TABLE) && is_key(database, "StringIds"))
		sqlite3_prepare_v2(database, QUERY, -1, &export->chains, NULL);
	export->chains_from_zero = export->chains && counts_from_zero(database);
}

/* The length of a name such as "cudaMemcpy_v3020" without its suffix; 0 if it is not the runtime's.
 */
static size_t runtime_length(const char *name)
{
	bool is_runtime =
		name && g_str_has_prefix(name, "cuda") && g_ascii_isupper(name[strlen("cuda")]);
	return is_runtime && !strpbrk(name, " (:") ? strcspn(name, "_") : 0;
}

uint64_t nsys_stack(struct nsys_export *export, const struct nsys_row *call)
{
	sqlite3_stmt *query = export->chains;
	if (!query || call->chain < 0 || call->chain == INT64_MAX)
		return 0;
	uint64_t id = 0;
	int code;
	sqlite3_bind_int64(query, 1, call->chain + export->chains_from_zero);
	size_t length = runtime_length(call->text);
	bool names_it = false, names_any = false;
	while ((code = sqlite3_step(query)) == SQLITE_ROW) {
		/* The symbol of an unresolved frame is its address. */
		const char *symbol = sqlite3_column_int(query, 2)
					     ? NULL
					     : (const char *)sqlite3_column_text(query, 0);
		names_any |= length && runtime_length(symbol);
		names_it |= length && symbol && !strncmp(symbol, call->text, length);
		struct event stack = {
			.type = EVENT_STACK,
			.process = call->event.process,
			.kind = FRAME_NATIVE,
			.name = batch_string(export->batch, symbol),
		};
		stack.caller_id = id;
		stack.file =
			batch_string(export->batch, (const char *)sqlite3_column_text(query, 1));
		id = batch_stack(export->batch, &stack);
	}
	sqlite3_reset(query);
	return code == SQLITE_DONE && (names_it || !names_any) ? id : 0;
}
