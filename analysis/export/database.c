#include "analysis/export/database.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "analysis/base/error.h"
#include "analysis/base/output.h"

/* A file that is not complete is thrown away, so it needs no journal. */
#define SETTINGS                                                                         \
	"PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" \
	"PRAGMA cache_size = -4096; PRAGMA temp_store = FILE; BEGIN"

struct database {
	sqlite3 *connection;
	char *path, *partial;
	GError *failure;
};

static bool check(struct database *database, int status)
{
	if (database->failure)
		return false;
	return status == SQLITE_OK || status == SQLITE_DONE ||
	       FAIL(&database->failure,
		    "cannot write to %s: %s; free some space there and in TMPDIR, or choose "
		    "another place",
		    database->path, sqlite3_errmsg(database->connection));
}

struct database *database_new(const char *path, GError **error)
{
	/* SQLite would take a relative name that starts with "file:" for a URI. */
	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *partial =
		g_strconcat(g_path_is_absolute(path) ? "" : "./", folder, "/.cutide-XXXXXX", NULL);
	int descriptor = g_mkstemp_full(partial, O_WRONLY | O_CLOEXEC, 0666);
	if (descriptor < 0) {
		FAIL(error, "cannot write to %s: %s; choose another place", path,
		     g_strerror(errno));
		return NULL;
	}
	close(descriptor);
	struct database *database = g_new(struct database, 1);
	*database =
		(struct database){ .path = g_strdup(path), .partial = g_steal_pointer(&partial) };
	/* Nobody else knows the file, and a cluster's file system may have no locks. */
	check(database, sqlite3_open_v2(database->partial, &database->connection,
					SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, "unix-none"));
	database_execute(database, SETTINGS);
	return database;
}

static int disconnect(struct database *database)
{
	sqlite3 *connection = g_steal_pointer(&database->connection);
	for (sqlite3_stmt *open; connection && (open = sqlite3_next_stmt(connection, NULL));)
		sqlite3_finalize(open);
	return sqlite3_close(connection);
}

void database_free(struct database *database)
{
	disconnect(database);
	unlink(database->partial);
	g_clear_error(&database->failure);
	g_free(database->partial);
	g_free(database->path);
	g_free(database);
}

void database_execute(struct database *database, const char *sql)
{
	if (!database->failure)
		check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

sqlite3_stmt *database_add_table(struct database *database, const char *name, const char *columns)
{
	g_autoptr(GString) sql = g_string_new(NULL);
	g_string_printf(sql, "CREATE TABLE %s (%s)", name, columns);
	database_execute(database, sql->str);
	g_string_printf(sql, "INSERT INTO %s VALUES (?", name);
	for (const char *comma = columns; (comma = strchr(comma, ',')); comma++)
		g_string_append(sql, ", ?");
	g_string_append_c(sql, ')');
	sqlite3_stmt *insert = NULL;
	if (!database->failure)
		check(database,
		      sqlite3_prepare_v2(database->connection, sql->str, -1, &insert, NULL));
	return insert;
}

bool database_insert(struct database *database, sqlite3_stmt *insert)
{
	if (database->failure || !check(database, sqlite3_step(insert)))
		return false;
	sqlite3_reset(insert);
	sqlite3_clear_bindings(insert);
	return true;
}

void database_insert_values(struct database *database, sqlite3_stmt *insert, const char *letters,
			    ...)
{
	va_list values;
	va_start(values, letters);
	for (int i = 0; letters[i] && !database->failure; i++) {
		if (letters[i] == 'i')
			sqlite3_bind_int64(insert, i + 1, va_arg(values, int64_t));
		else
			sqlite3_bind_text(insert, i + 1, va_arg(values, const char *), -1,
					  SQLITE_STATIC);
	}
	va_end(values);
	database_insert(database, insert);
}

/* NFS cannot rename without replacing, and FAT cannot link. */
static bool move_unless_taken(const char *from, const char *to)
{
	return renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0 ||
	       (errno != EEXIST && link(from, to) == 0);
}

bool database_publish(struct database *database, GError **error)
{
	database_execute(database, "COMMIT");
	if (!check(database, disconnect(database))) {
		g_propagate_error(error, g_steal_pointer(&database->failure));
		return false;
	}
	if (move_unless_taken(database->partial, database->path))
		return true;
	int cause = errno;
	return output_check_new(database->path, error) &&
	       FAIL(error, "cannot write to %s: %s; choose another place", database->path,
		    g_strerror(cause));
}
