#include "plugin/cli/base/rank.h"

#include <glib.h>
#include <inttypes.h>
#include <stdio.h>

#include "tracepoints/events/names.h"

/*
 * The variables of each launcher, the innermost launcher first: srun may start mpirun's daemons,
 * and either may start torchrun. A batch script has SLURM_PROCID too, but no SLURM_STEP_NUM_TASKS.
 */
static const struct launcher {
	const char *number, *size;
	const char *job[2];
	bool readable;	       /* users know their jobs by these values */
	const char *inherited; /* if this variable is set, the rank is `inherited`; may be NULL */
} launchers[] = {
	{ "RANK",
	  "WORLD_SIZE",
	  { "TORCHELASTIC_RUN_ID", "TORCHELASTIC_RESTART_COUNT" },
	  false,
	  "RANK" },
	{ "OMPI_COMM_WORLD_RANK",
	  "OMPI_COMM_WORLD_SIZE",
	  { "PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports" } },
	{ "SLURM_PROCID",
	  "SLURM_STEP_NUM_TASKS",
	  { "SLURM_JOB_ID", "SLURM_STEP_ID" },
	  true,
	  "SLURM_PTY_PORT" },
	{ "PMI_RANK", "PMI_SIZE", { "PMI_JOBID", "PMI_KVSNAME" } },
};

static bool read_number(const char *variable, guint64 least, guint64 *number)
{
	const char *text = g_getenv(variable);
	return text && g_ascii_string_to_unsigned(text, 10, least, UINT32_MAX, number, NULL);
}

static void name_job(const struct launcher *launcher, struct rank *rank)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(launcher->job); i++) {
		const char *value = g_getenv(launcher->job[i]);
		if (value)
			g_string_append_printf(text, "%s%s", text->len ? "." : "", value);
	}
	rank->job = text->len ? name_hash(text->str, text->len) : 0;
	if (rank->job && !launcher->readable)
		g_string_printf(text, "%08" PRIx64, rank->job >> 32);
	snprintf(rank->job_name, sizeof(rank->job_name), "job%s%s", rank->job ? "-" : "",
		 g_strcanon(text->str, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-", '_'));
}

static bool find(struct rank *rank, bool strict)
{
	for (size_t i = 0; i < G_N_ELEMENTS(launchers); i++) {
		guint64 number = 0, size = 0;
		if (read_number(launchers[i].number, 0, &number) &&
		    read_number(launchers[i].size, 2, &size)) {
			rank->number = (unsigned)number;
			rank->size = (unsigned)size;
			rank->inherited =
				launchers[i].inherited && g_getenv(launchers[i].inherited);
			name_job(&launchers[i], rank);
			/* People set RANK by hand, but not the name of torchrun's job. */
			if (!strict || !rank->inherited || (rank->job && !launchers[i].readable))
				return true;
		}
	}
	return false;
}

bool rank_find(struct rank *rank)
{
	return find(rank, false);
}

bool rank_find_launched(struct rank *rank)
{
	return find(rank, true);
}
