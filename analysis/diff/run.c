#include "analysis/diff/run.h"

#include <string.h>

#include "analysis/base/error.h"
#include "analysis/metrics/distribution.h"

#define SCHEMA 1
/* Fewer copies or collectives than this are set-up, whose time the host or a peer decides. */
#define MIN_STEADY_COUNT 10

struct reading {
	struct run *run;
	GError *error; /* the first; reading goes on as if the field were null */
};

/* What the kernels and copies of a device say about the noise in its busy time. */
struct busy_noise {
	struct spread spread;
	double all_ns, repeated_ns, loose_ns;
};

/* PyTorch numbers its steps, so a report lists each as a range of its own. */
struct steps {
	const char *name;
	struct distribution durations;
	double gpu_ns;
};

bool run_needs(const char *key)
{
	/* clang-format off */
	static const char *const keys[] = {
		"schema", "quality", "complete", "verdict", "selection", "range", "from_ns",
		"to_ns", "devices", "label", "name", "span_ns", "busy_ns", "idle_ns", "compute_ns",
		"copy_ns", "comm_ns", "copy_hidden_ns", "comm_hidden_ns", "transfers", "direction",
		"src", "dst", "count", "time_ns", "gb_per_s", "bytes", "stddev_ns", "kernel_names",
		"short_name", "communication", "total_ns", "processes", "program", "rank", "wall",
		"wall_ns", "startup_ns", "allocation_ns", "kernel_ns", "other_ns", "ranges", "kind",
		"mean_ns", "typical_ns", "typical_error_ns", "gpu_ns", NULL
	};
	/* clang-format on */
	return g_strv_contains(keys, key);
}

static void refuse(struct reading *reading, const char *key, const char *wanted)
{
	if (!reading->error)
		g_set_error(&reading->error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "`%s` must be %s. Save the report again with `cutide report --format "
			    "json`",
			    key, wanted);
}

static GVariant *field(struct reading *reading, GVariant *object, const char *key, const char *type,
		       const char *wanted)
{
	g_assert(run_needs(key));
	g_autoptr(GVariant) value = object ? g_variant_lookup_value(object, key, NULL) : NULL;
	if (!value || g_variant_is_of_type(value, G_VARIANT_TYPE(type)))
		return g_steal_pointer(&value);
	refuse(reading, key, wanted);
	return NULL;
}

static double number(struct reading *reading, GVariant *object, const char *key)
{
	g_autoptr(GVariant) value = field(reading, object, key, "d", "a number");
	double found = value ? g_variant_get_double(value) : NAN;
	if (!(found < 0 || found > 0x1p63))
		return found;
	refuse(reading, key, "a number from 0 to 2^63");
	return NAN;
}

static const char *text(struct reading *reading, GVariant *object, const char *key)
{
	g_autoptr(GVariant) value = field(reading, object, key, "s", "a string");
	return value ? g_string_chunk_insert_const(reading->run->texts,
						   g_variant_get_string(value, NULL))
		     : NULL;
}

static const char *required_text(struct reading *reading, GVariant *object, const char *key)
{
	const char *found = text(reading, object, key);
	if (!found)
		refuse(reading, key, "a string");
	return found ? found : "";
}

static bool flag(struct reading *reading, GVariant *object, const char *key)
{
	g_autoptr(GVariant) value = field(reading, object, key, "b", "true or false");
	return value && g_variant_get_boolean(value);
}

static GPtrArray *rows(struct reading *reading, GVariant *object, const char *key)
{
	GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
	g_autoptr(GVariant) array = field(reading, object, key, "av", "an array");
	if (!array)
		refuse(reading, key, "an array");
	for (size_t i = 0; array && i < g_variant_n_children(array); i++) {
		g_autoptr(GVariant) row = NULL;
		g_variant_get_child(array, i, "v", &row);
		if (g_variant_is_of_type(row, G_VARIANT_TYPE_VARDICT))
			g_ptr_array_add(found, g_steal_pointer(&row));
		else
			refuse(reading, key, "an array of objects");
	}
	return found;
}

/* Takes a text that it must free. */
static const char *keep(struct reading *reading, char *made)
{
	g_autofree char *owned = made;
	return g_string_chunk_insert_const(reading->run->texts, owned);
}

/* The result lasts until the next is added. */
static struct figure *add_figure(struct subject *subject, enum section section, const char *name,
				 double time_ns)
{
	struct figure figure = { section, ROLE_NONE, name, name, time_ns, NAN, NAN, NAN };
	g_array_append_val(subject->figures, figure);
	return &g_array_index(subject->figures, struct figure, subject->figures->len - 1);
}

static void add_repeats(struct reading *reading, GVariant *row, struct figure *figure, bool steady,
			struct busy_noise *busy)
{
	double stddev_ns = number(reading, row, "stddev_ns");
	figure->count = number(reading, row, "count");
	figure->repeated = figure->count >= MIN_REPEATS && !isnan(stddev_ns);
	if (figure->repeated)
		spread_add(&figure->spread, figure->count * stddev_ns * stddev_ns,
			   figure->count - 1);
	double time_ns = fmax(figure->time_ns, 0);
	busy->all_ns += time_ns;
	if (!steady && figure->count < MIN_STEADY_COUNT) {
		busy->loose_ns += time_ns;
	} else if (figure->repeated) {
		busy->repeated_ns += time_ns;
		busy->spread = spread_join(busy->spread, figure->spread);
	}
}

static void read_work(struct reading *reading, GVariant *device, struct subject *subject,
		      struct busy_noise *busy)
{
	g_autoptr(GPtrArray) kernels = rows(reading, device, "kernel_names");
	for (guint i = 0; i < kernels->len; i++) {
		GVariant *row = kernels->pdata[i];
		struct figure *figure =
			add_figure(subject, SECTION_KERNELS, required_text(reading, row, "name"),
				   number(reading, row, "total_ns"));
		figure->brief = required_text(reading, row, "short_name");
		add_repeats(reading, row, figure, !flag(reading, row, "communication"), busy);
	}
	g_autoptr(GPtrArray) transfers = rows(reading, device, "transfers");
	for (guint i = 0; i < transfers->len; i++) {
		GVariant *row = transfers->pdata[i];
		char *name = g_strdup_printf(
			"%s %s to %s", required_text(reading, row, "direction"),
			required_text(reading, row, "src"), required_text(reading, row, "dst"));
		struct figure *figure = add_figure(subject, SECTION_TRANSFERS, keep(reading, name),
						   number(reading, row, "time_ns"));
		figure->bytes = number(reading, row, "bytes");
		figure->detail = number(reading, row, "gb_per_s");
		add_repeats(reading, row, figure, false, busy);
	}
}

static void read_device(struct reading *reading, GVariant *device, struct subject *subject)
{
	static const struct {
		const char *name, *key, *share_of;
	} times[] = {
		{ "span", "span_ns" },
		{ "idle", "idle_ns" },
		{ "compute", "compute_ns" },
		{ "copies", "copy_ns" },
		{ "copies hidden", "copy_hidden_ns", "copy_ns" },
		{ "communication", "comm_ns" },
		{ "communication hidden", "comm_hidden_ns", "comm_ns" },
	};
	/* A rank keeps its part of the work, whichever GPU it is given. */
	const char *rank = strstr(subject->label, "(rank ");
	subject->identity = rank ? rank : subject->label;
	subject->model = text(reading, device, "name");
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
		struct figure *figure = add_figure(subject, SECTION_OVERLAP, times[i].name,
						   number(reading, device, times[i].key));
		double whole_ns =
			times[i].share_of ? number(reading, device, times[i].share_of) : 0;
		figure->detail = whole_ns > 0 ? 100 * figure->time_ns / whole_ns : NAN;
	}
	struct busy_noise noise = { 0 };
	read_work(reading, device, subject, &noise);
	struct figure *busy =
		add_figure(subject, SECTION_OVERLAP, "busy", number(reading, device, "busy_ns"));
	busy->role = ROLE_BUSY;
	busy->repeated = noise.repeated_ns > noise.all_ns / 2;
	busy->spread = noise.spread;
	busy->loose_ns = noise.loose_ns;
}

static void add_range(struct subject *subject, const char *name, double count, double typical_ns,
		      double error_ns, double gpu_ns)
{
	struct figure *figure =
		add_figure(subject, SECTION_RANGES, name, count > 0 ? count * typical_ns : NAN);
	figure->count = count;
	figure->detail = gpu_ns;
	figure->repeated = count >= MIN_REPEATS && error_ns >= 0;
	if (figure->repeated)
		spread_add(&figure->spread, pow(count * error_ns, 2),
			   (double)trimmed_count(rounded(count)) - 1);
}

static void read_ranges(struct reading *reading, GVariant *process, struct subject *subject)
{
	struct steps steps = { 0 };
	g_autoptr(GPtrArray) ranges = rows(reading, process, "ranges");
	for (guint i = 0; i < ranges->len; i++) {
		GVariant *row = ranges->pdata[i];
		const char *name = required_text(reading, row, "name"),
			   *kind = required_text(reading, row, "kind"), *mark = strrchr(name, '#');
		double count = number(reading, row, "count"),
		       typical_ns = number(reading, row, "typical_ns"),
		       gpu_ns = number(reading, row, "gpu_ns");
		if (isnan(typical_ns))
			typical_ns = number(reading, row, "mean_ns");
		if (g_str_equal(kind, "step") && mark && count == 1 && typical_ns >= 0) {
			steps.name = keep(reading, g_strndup(name, mark - name));
			distribution_add(&steps.durations, rounded(typical_ns));
			steps.gpu_ns += gpu_ns;
			continue;
		}
		add_range(subject, name, count, typical_ns,
			  number(reading, row, "typical_error_ns"), gpu_ns);
	}
	struct trimmed typical = distribution_trimmed(&steps.durations);
	if (steps.name)
		add_range(subject, steps.name, (double)steps.durations.count, (double)typical.mean,
			  (double)typical.error, steps.gpu_ns);
	distribution_clear(&steps.durations);
}

static void read_process(struct reading *reading, GVariant *process, struct subject *subject)
{
	static const struct {
		const char *name, *key;
	} times[] = {
		{ "wall", "wall_ns" },
		{ "CUDA start-up", "startup_ns" },
		{ "allocation", "allocation_ns" },
		{ "copies", "copy_ns" },
		{ "kernels", "kernel_ns" },
		{ "other host time", "other_ns" },
	};
	const char *program = text(reading, process, "program"),
		   *rank = text(reading, process, "rank");
	subject->identity =
		keep(reading, g_strdup_printf("%s\n%s", program ? program : "", rank ? rank : ""));
	g_autoptr(GVariant) wall = field(reading, process, "wall", "a{sv}", "an object");
	for (size_t i = 0; i < G_N_ELEMENTS(times); i++)
		add_figure(subject, SECTION_TIME, times[i].name,
			   number(reading, wall, times[i].key));
	double less_ns =
		number(reading, wall, "wall_ns") - fmax(number(reading, wall, "startup_ns"), 0);
	add_figure(subject, SECTION_TIME, "wall less start-up", less_ns < 0 ? 0 : less_ns)->role =
		ROLE_WALL;
	subject->gpu_ns = fmax(number(reading, wall, "kernel_ns"), 0) +
			  fmax(number(reading, wall, "copy_ns"), 0);
	read_ranges(reading, process, subject);
}

static void subject_clear(void *subject)
{
	g_array_unref(((struct subject *)subject)->figures);
}

static GArray *read_subjects(struct reading *reading, GVariant *report, const char *key,
			     void (*read)(struct reading *, GVariant *, struct subject *))
{
	GArray *subjects = g_array_new(false, false, sizeof(struct subject));
	g_array_set_clear_func(subjects, subject_clear);
	g_autoptr(GPtrArray) objects = rows(reading, report, key);
	for (guint i = 0; i < objects->len; i++) {
		struct subject subject = {
			.label = required_text(reading, objects->pdata[i], "label"),
			.figures = g_array_new(false, false, sizeof(struct figure)),
		};
		read(reading, objects->pdata[i], &subject);
		g_array_append_val(subjects, subject);
	}
	return subjects;
}

static int64_t bound(struct reading *reading, GVariant *selection, const char *key)
{
	double ns = number(reading, selection, key);
	return isnan(ns) ? NO_VALUE : rounded(ns);
}

struct run *run_new(const char *path, GVariant *report, GError **error)
{
	g_autoptr(Run) run = g_new0(struct run, 1);
	run->texts = g_string_chunk_new(4096);
	struct reading reading = { run };
	run->path = keep(&reading, g_utf8_make_valid(path, -1));

	double schema = number(&reading, report, "schema");
	if (schema > SCHEMA)
		g_set_error(&reading.error, CUTIDE_ERROR, CUTIDE_ERROR_FAILED,
			    "it is a report of schema %.0f, and this cutide reads schema %d. Use a "
			    "newer cutide",
			    schema, SCHEMA);
	else if (schema != SCHEMA)
		refuse(&reading, "schema", G_STRINGIFY(SCHEMA));
	g_autoptr(GVariant) quality = field(&reading, report, "quality", "a{sv}", "an object");
	if (!quality)
		refuse(&reading, "quality", "an object");
	if (!flag(&reading, quality, "complete"))
		run->shortfall = required_text(&reading, quality, "verdict");
	g_autoptr(GVariant) selection = field(&reading, report, "selection", "a{sv}", "an object");
	run->selection = (struct selection){ text(&reading, selection, "range"),
					     bound(&reading, selection, "from_ns"),
					     bound(&reading, selection, "to_ns") };
	run->subjects[SUBJECT_DEVICE] = read_subjects(&reading, report, "devices", read_device);
	run->subjects[SUBJECT_PROCESS] = read_subjects(&reading, report, "processes", read_process);
	if (!reading.error)
		return g_steal_pointer(&run);
	g_propagate_error(error, reading.error);
	return NULL;
}

void run_free(struct run *run)
{
	for (int kind = 0; kind < SUBJECT_KINDS; kind++)
		g_array_unref(run->subjects[kind]);
	g_string_chunk_free(run->texts);
	g_free(run);
}
