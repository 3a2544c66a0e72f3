/* Prints docs/columns.md from the definitions of the tables. */
#include <stdio.h>

#include "analysis/sweep/sweep.h"

static void print_place(const struct table_def *def)
{
	static const char *const owners[] = {
		[OWNER_REPORT] = "", [OWNER_DEVICE] = "devices[]", [OWNER_PROCESS] = "processes[]"
	};
	printf("In JSON: `%s", owners[def->owner]);
	if (def->shape != SHAPE_INLINE)
		printf("%s%s%s", def->owner == OWNER_REPORT ? "" : ".", def->key,
		       def->shape == SHAPE_LIST ? "[]" : "");
	printf("`.");
	if (def->title)
		printf(" In text: \"%s\".", def->title);
}

static void print_table(const struct table_def *def)
{
	printf("\n## %s\n\n%s\n\n", def->key, def->meaning);
	print_place(def);
	printf("\n\n| Field | In text | Meaning |\n|---|---|---|\n");
	for (const struct column *column = def->columns; column->key; column++)
		printf("| `%s` | %s | %s |\n", column->key, column->heading ? column->heading : "",
		       column->meaning);
}

int main(void)
{
	puts("<!-- Made from analysis/metrics/ by: build/tests/list-columns > docs/columns.md -->\n"
	     "# Tables and columns\n\n"
	     "Every figure of the report. [Reading the report](report.md) gives the rules that "
	     "they share.\n"
	     "A heading is the table's name in CSV and for `--table`.");
	for (const struct metric *const *metric = all_metrics; *metric; metric++)
		for (const struct table_def *const *def = (*metric)->tables; *def; def++)
			print_table(*def);
	return 0;
}
