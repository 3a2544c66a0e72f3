#include "analysis/export/views.h"

/* clang-format off */
#define WORK(type, name, bytes, from) \
	"SELECT " type " AS type, " name " AS name, " bytes " AS bytes, device, process, thread,\n" \
	"  stream, start_ns, end_ns, call_id, call_start_ns, scope, stack FROM " from "\n"

/* As in the report, a step has all that its process, or else its thread, issued while it was open. */
#define STEP_AT(time, issued) \
	"(SELECT iif(" time " < s.end_ns AND " issued ", s.number, NULL) FROM steps s\n" \
	"  WHERE s.process = r.process AND s.start_ns <= " time "\n" \
	"  AND coalesce(s.thread = r.thread, 1) ORDER BY s.start_ns DESC, s.number DESC LIMIT 1)"

#define IN_SCOPE(column) "(SELECT " column " FROM scopes WHERE id = r.scope) AS " column
#define CONTEXT IN_SCOPE("range") ",\n" IN_SCOPE("operator") ",\n" IN_SCOPE("path") ",\n" \
	"(SELECT site FROM stacks WHERE id = r.stack) AS site, stack"

const char export_views[] =
	"CREATE INDEX steps_by_start ON steps (process, start_ns, number);\n"
	"CREATE INDEX standstills_by_start ON standstills (device, start_ns);\n"
	"CREATE INDEX pauses_by_start ON pauses (device, start_ns);\n"

	"CREATE VIEW work AS SELECT type, name,\n"
	"(SELECT label FROM devices WHERE id = r.device) AS gpu, device, process, thread, stream,\n"
	"start_ns, end_ns, end_ns - start_ns AS duration_ns, bytes,\n"
	"1.0 * bytes / (end_ns - start_ns) AS gb_per_s, call_id,\n"
	"(SELECT name FROM calls WHERE id = r.call_id) AS call,\n"
	"start_ns - call_start_ns AS delay_ns,\n"
	STEP_AT("coalesce(r.call_start_ns, r.start_ns)", "(r.call_start_ns IS NOT NULL OR s.gpu_times)")
	" AS step,\n" CONTEXT " FROM (\n"
	WORK("iif(communication, 'communication', 'kernel')",
	     "coalesce((SELECT short_name FROM kernel_names n WHERE n.name = k.name), name)",
	     "NULL", "kernels k")
	"UNION ALL " WORK("'copy'", "direction || ', ' || src || ' to ' || dst", "bytes", "copies")
	"UNION ALL " WORK("'memset'", "'memset'", "bytes", "memsets") ") r;\n"

	"CREATE VIEW host_calls AS SELECT id, name,\n"
	"(SELECT label FROM processes WHERE id = r.process) AS program, process, thread,\n"
	"start_ns, end_ns, end_ns - start_ns AS duration_ns, blocking, result,\n"
	STEP_AT("r.start_ns", "1") " AS step,\n" CONTEXT " FROM calls r WHERE NOT nested;\n"

	"CREATE VIEW gaps AS SELECT (SELECT label FROM devices WHERE id = g.device) AS gpu, device,\n"
	"start_ns, end_ns, end_ns - start_ns AS duration_ns,\n"
	"(SELECT coalesce(sum(min(s.end_ns, g.end_ns) - s.start_ns), 0) FROM standstills s\n"
	"  WHERE s.device = g.device AND unaccounted AND s.start_ns >= g.start_ns\n"
	"  AND s.start_ns < g.end_ns) AS unaccounted_ns,\n"
	"coalesce((SELECT p.end_ns <= g.start_ns FROM pauses p WHERE p.device = g.device\n"
	"  AND p.start_ns < g.end_ns ORDER BY p.start_ns DESC LIMIT 1), 1) AS traced\n"
	"FROM (SELECT device, start_ns AS end_ns, max(end_ns) OVER (PARTITION BY device\n"
	"  ORDER BY start_ns ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS start_ns\n"
	"  FROM (SELECT device, start_ns, end_ns FROM kernels\n"
	"  UNION ALL SELECT device, start_ns, end_ns FROM copies\n"
	"  UNION ALL SELECT device, start_ns, end_ns FROM memsets\n"
	"  UNION ALL SELECT device, start_ns, end_ns FROM pulls) WHERE start_ns IS NOT NULL) g\n"
	"WHERE end_ns > start_ns;\n";
/* clang-format on */
