#include "analysis/diff/write.h"

#include "analysis/base/units.h"
#include "analysis/diff/wording.h"
#include "analysis/render/markdown.h"
#include "analysis/render/paragraph.h"
#include "analysis/render/text_table.h"

#define INDENT 8

static const char *const evidence_labels[] = { NULL, "repeats", "runs" };
static const char *const gate_labels[] = { NULL, "pass", "unsure", "regression" };
static const char *const verdict_labels[] = { "equal",	 "noise", "unjudged", "longer",
					      "shorter", "fewer", "new",      "gone" };

struct summary_row {
	struct row row;
	bool complete;
	const char *gate, *headline, *range;
	double fail_above_percent;
	int64_t from_ns, to_ns, scaled_to_steps;
	const GPtrArray *before, *after, *notes;
};

#define SUMMARY(member, unit) COLUMN(summary_row, member, unit, NULL, NULL)
static const struct table_def summary_table = {
	.key = "diff",
	.shape = SHAPE_SINGLE,
	.row_bytes = sizeof(struct summary_row),
	.columns = COLUMNS(SUMMARY(complete, UNIT_FLAG), SUMMARY(gate, UNIT_TEXT),
			   SUMMARY(fail_above_percent, UNIT_PERCENT), SUMMARY(headline, UNIT_TEXT),
			   SUMMARY(notes, UNIT_TEXTS), SUMMARY(before, UNIT_TEXTS),
			   SUMMARY(after, UNIT_TEXTS), SUMMARY(range, UNIT_TEXT),
			   SUMMARY(from_ns, UNIT_NS), SUMMARY(to_ns, UNIT_NS),
			   SUMMARY(scaled_to_steps, UNIT_COUNT)),
};

struct change_row {
	struct row row;
	const char *name, *before_label, *after_label, *evidence, *verdict, *gate;
	int64_t before_ns, after_ns, change_ns, noise_ns, before_bytes, after_bytes;
	double change_percent, before_count, after_count, before_detail, after_detail;
	const char *subject, *brief, *counts, *change, *sizes, *details; /* for text */
};

#define CHANGE(member, unit, heading) COLUMN(change_row, member, unit, heading, NULL)
#define RENAMED(key, member, unit)                             \
	{                                                      \
		key, unit, offsetof(struct change_row, member) \
	}
#define JSON_COLUMNS                                                                         \
	CHANGE(name, UNIT_TEXT, NULL), CHANGE(before_label, UNIT_TEXT, NULL),                \
		CHANGE(after_label, UNIT_TEXT, NULL), CHANGE(before_ns, UNIT_NS, NULL),      \
		CHANGE(after_ns, UNIT_NS, NULL), CHANGE(change_ns, UNIT_NS, NULL),           \
		CHANGE(change_percent, UNIT_PERCENT, NULL), CHANGE(noise_ns, UNIT_NS, NULL), \
		CHANGE(evidence, UNIT_TEXT, NULL), CHANGE(verdict, UNIT_TEXT, NULL),         \
		CHANGE(gate, UNIT_TEXT, NULL)
#define COUNT_COLUMNS CHANGE(before_count, UNIT_RATIO, NULL), CHANGE(after_count, UNIT_RATIO, NULL)
#define DETAIL_COLUMNS(suffix)                                \
	RENAMED("before_" suffix, before_detail, UNIT_RATIO), \
		RENAMED("after_" suffix, after_detail, UNIT_RATIO)
#define SECTION(name, heading, ...)                                                     \
	{                                                                               \
		.key = (name), .title = (heading), .ranked = true,                      \
		.row_bytes = sizeof(struct change_row), .columns = COLUMNS(__VA_ARGS__) \
	}

static const struct table_def section_tables[SECTION_COUNT] = {
	[SECTION_STEPS] = SECTION("steps", "Steps", JSON_COLUMNS, COUNT_COLUMNS),
	[SECTION_TIME] = SECTION("time", "Total time", JSON_COLUMNS),
	[SECTION_OVERLAP] = SECTION("overlap", "Overlap", JSON_COLUMNS, DETAIL_COLUMNS("percent")),
	[SECTION_TRANSFERS] =
		SECTION("transfers", "Transfers", JSON_COLUMNS, COUNT_COLUMNS,
			CHANGE(before_bytes, UNIT_BYTES, NULL),
			CHANGE(after_bytes, UNIT_BYTES, NULL), DETAIL_COLUMNS("gb_per_s")),
	[SECTION_KERNELS] = SECTION("kernels", "Kernels", JSON_COLUMNS, COUNT_COLUMNS),
	[SECTION_RANGES] = SECTION("ranges", "Ranges, as count × typical duration", JSON_COLUMNS,
				   COUNT_COLUMNS, DETAIL_COLUMNS("gpu_ns")),
	[SECTION_OPERATORS] = SECTION("operators", "Operators, by their self GPU time",
				      JSON_COLUMNS, COUNT_COLUMNS, DETAIL_COLUMNS("host_ns")),
	[SECTION_SITES] = SECTION("sites", "Call sites, by their GPU time", JSON_COLUMNS,
				  COUNT_COLUMNS, DETAIL_COLUMNS("blocked_ns")),
};

static struct quantity detail_text(enum section section, double value)
{
	if (isnan(value))
		return (struct quantity){ "-" };
	if (section >= SECTION_RANGES)
		return duration_text(rounded(value));
	return section == SECTION_OVERLAP ? percent_text(value) : real_text(value);
}

static const char *pair_text(struct report *report, struct quantity before, struct quantity after)
{
	return g_str_equal(before.text, after.text)
		       ? report_text(report, "%s", before.text)
		       : report_text(report, "%s → %s", before.text, after.text);
}

static void add_texts(struct report *report, const struct diff *diff, const struct change *change,
		      struct change_row *row)
{
	enum section section = change->figure->section;
	bool of_process = section <= SECTION_TIME || section >= SECTION_RANGES;
	if (diff->subject_count[of_process ? SUBJECT_PROCESS : SUBJECT_DEVICE] > 1)
		row->subject = word_subject(report, change);
	row->brief = change->figure->brief;
	row->change = word_change(report, change);
	if (!isnan(row->before_count + row->after_count))
		row->counts = pair_text(report, count_text(rounded(row->before_count)),
					count_text(rounded(row->after_count)));
	if (row->before_bytes >= 0 && row->after_bytes >= 0)
		row->sizes = pair_text(report, bytes_text(row->before_bytes),
				       bytes_text(row->after_bytes));
	if (!isnan(row->before_detail) || !isnan(row->after_detail))
		row->details = pair_text(report, detail_text(section, row->before_detail),
					 detail_text(section, row->after_detail));
}

static void add_change(struct report *report, const struct diff *diff, const struct change *change)
{
	double before_ns = change->time_ns[BEFORE];
	struct change_row row = {
		.name = change->figure->name,
		.before_label = change->in[BEFORE] ? change->in[BEFORE]->label : NULL,
		.after_label = change->in[AFTER] ? change->in[AFTER]->label : NULL,
		.evidence = evidence_labels[change->evidence],
		.verdict = verdict_labels[change->verdict],
		.gate = gate_labels[change->gate],
		.before_ns = rounded(before_ns),
		.after_ns = rounded(change->time_ns[AFTER]),
		.change_ns = rounded(change_ns(change)),
		.noise_ns = isnan(change->noise_ns) ? NO_VALUE : rounded(change->noise_ns),
		.change_percent = before_ns > 0 ? 100 * change_ns(change) / before_ns : NO_REAL,
		.before_count = change->count[BEFORE],
		.after_count = change->count[AFTER],
		.before_bytes = rounded(change->bytes[BEFORE]),
		.after_bytes = rounded(change->bytes[AFTER]),
		.before_detail = change->detail[BEFORE],
		.after_detail = change->detail[AFTER],
	};
	if (change->figure->section >= SECTION_RANGES) {
		row.before_detail = round(row.before_detail);
		row.after_detail = round(row.after_detail);
	}
	add_texts(report, diff, change, &row);
	report_add_row(report, &section_tables[change->figure->section], &row);
}

static struct report *tabulate(const struct diff *diff)
{
	struct report *report = report_new();
	report->options.selection = ((const struct run *)diff->runs->pdata[0])->selection;
	report_add_table(report, &summary_table);
	for (int section = 0; section < SECTION_COUNT; section++)
		report_add_table(report, &section_tables[section]);
	for (guint i = 0; i < diff->changes->len; i++)
		add_change(report, diff, diff_change(diff, i));
	word_notes(report, diff);
	return report;
}

static GPtrArray *paths_of(struct report *report, const struct diff *diff, enum side side)
{
	GPtrArray *paths = g_ptr_array_new();
	for (guint i = 0; i < diff->run_count[side]; i++) {
		const struct run *run =
			diff->runs->pdata[side == BEFORE ? i : diff->run_count[BEFORE] + i];
		g_ptr_array_add(paths, (void *)report_text(report, "%s", run->path));
	}
	return paths;
}

void diff_write_json(const struct diff *diff, const struct render_options *options, FILE *file)
{
	struct report *report = tabulate(diff);
	g_autoptr(GPtrArray) before = paths_of(report, diff, BEFORE);
	g_autoptr(GPtrArray) after = paths_of(report, diff, AFTER);
	struct summary_row summary = {
		.complete = diff->complete,
		.gate = gate_labels[diff->gate],
		.headline = word_headline(report, diff),
		.range = report->options.selection.range,
		.fail_above_percent = diff->limit_percent,
		.from_ns = report->options.selection.from_ns,
		.to_ns = report->options.selection.to_ns,
		.scaled_to_steps =
			diff->scaled_to_steps > 0 ? rounded(diff->scaled_to_steps) : NO_VALUE,
		.before = before,
		.after = after,
		.notes = report->notes,
	};
	report_add_row(report, &summary_table, &summary);
	write_json(report, options, file);
	report_free(report);
}

/* How the parts of a comparison are laid out. */
struct layout {
	void (*paragraph)(FILE *file, size_t width, const char *lead, size_t indent,
			  const char *text);
	void (*table)(const struct report *report, const struct table *table,
		      const struct render_options *options, FILE *file);
};

struct writer {
	struct report *report;
	const struct diff *diff;
	const struct render_options *options;
	FILE *file;
	struct layout layout;
};

static void put(const struct writer *writer, const char *lead, const char *text)
{
	writer->layout.paragraph(writer->file, writer->options->width, lead, *lead ? INDENT : 0,
				 text);
}

static void write_side(const struct writer *writer, enum side side)
{
	g_autoptr(GPtrArray) paths = paths_of(writer->report, writer->diff, side);
	g_autoptr(GString) line = g_string_new(NULL);
	if (paths->len > 1)
		g_string_append_printf(line, "the mean of %u runs: ", paths->len);
	for (guint i = 0; i < paths->len; i++)
		g_string_append_printf(line, "%s%s", i ? ", " : "", (char *)paths->pdata[i]);
	put(writer, side == BEFORE ? "Before" : "After", line->str);
}

/* The worst first. Those that pass are left to the tables if there are many. */
static void write_gated(const struct writer *writer)
{
	static const char *const leads[] = { "", "Pass", "Unsure", "FAIL" };
	int64_t written = 0, top = writer->options->top;
	for (enum gate gate = GATE_REGRESSION; gate > GATE_NONE; gate--) {
		for (guint i = 0; i < writer->diff->changes->len; i++) {
			const struct change *change = diff_change(writer->diff, i);
			if (change->gate == gate && (gate != GATE_PASS || !top || written < top)) {
				put(writer, leads[gate], word_gated(writer->report, change));
				written++;
			}
		}
	}
}

static void write_section(const struct writer *writer, enum section section)
{
	static const char *const detail_headings[SECTION_COUNT] = {
		[SECTION_OVERLAP] = "share",   [SECTION_TRANSFERS] = "GB/s",
		[SECTION_RANGES] = "GPU time", [SECTION_OPERATORS] = "self host time",
		[SECTION_SITES] = "blocked",
	};
	const struct column columns[] = {
		COLUMN(change_row, brief, UNIT_TEXT, "name", NULL,
		       .uncut = section == SECTION_SITES),
		CHANGE(subject, UNIT_TEXT, "of"),
		CHANGE(before_ns, UNIT_NS, "before"),
		CHANGE(after_ns, UNIT_NS, "after"),
		CHANGE(change, UNIT_TEXT, "change"),
		CHANGE(noise_ns, UNIT_NS, "noise"),
		CHANGE(verdict, UNIT_TEXT, "verdict"),
		CHANGE(counts, UNIT_TEXT, "count"),
		CHANGE(sizes, UNIT_TEXT, "size"),
		CHANGE(details, UNIT_TEXT, detail_headings[section]),
		{ NULL },
	};
	struct table_def def = section_tables[section];
	def.columns = columns;
	struct table table = { &def, report_table(writer->report, def.key)->rows };
	writer->layout.table(writer->report, &table, writer->options, writer->file);
}

static void write_all(const struct diff *diff, const struct render_options *options, FILE *file,
		      struct layout layout)
{
	g_autoptr(Report) report = tabulate(diff);
	const struct writer writer = { report, diff, options, file, layout };
	put(&writer, "", word_headline(report, diff));
	for (guint i = 0; i < report->notes->len; i++)
		put(&writer, "Note", report->notes->pdata[i]);
	write_side(&writer, BEFORE);
	write_side(&writer, AFTER);
	if (diff->gate != GATE_NONE)
		fputc('\n', file);
	write_gated(&writer);
	for (int section = 0; section < SECTION_COUNT; section++)
		write_section(&writer, section);
}

void diff_write_text(const struct diff *diff, const struct render_options *options, FILE *file)
{
	write_all(diff, options, file, (struct layout){ write_paragraph, write_text_table });
}

void diff_write_markdown(const struct diff *diff, const struct render_options *options, FILE *file)
{
	write_all(diff, options, file,
		  (struct layout){ write_markdown_paragraph, write_markdown_table });
}
