/*
 * A new SQLite file, which appears at its path only once it is complete, and never in place of
 * another file. The first failure is kept and makes all later calls do nothing, so a writer need
 * only check at its end.
 */
#pragma once

#include <glib.h>
#include <sqlite3.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct database Database;

struct database *database_new(const char *path, GError **error);

/* Removes the file unless it was published. */
void database_free(struct database *database);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Database, database_free)

void database_execute(struct database *database, const char *sql);

/*
 * Creates a table from its columns' definitions, which are separated by commas and hold none.
 * Returns the statement that inserts a row, which the database owns.
 */
sqlite3_stmt *database_add_table(struct database *database, const char *name, const char *columns);

/* Inserts the bound values, and sets all to NULL again. False if anything has failed. */
bool database_insert(struct database *database, sqlite3_stmt *insert);

/* The same with a value for each letter: i for int64_t, and t for a text that may be NULL. */
void database_insert_values(struct database *database, sqlite3_stmt *insert, const char *letters,
			    ...);

bool database_publish(struct database *database, GError **error);
