/* This process's rank in a parallel job that mpirun, srun or torchrun started. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rank {
	unsigned number, size;
	bool inherited;	   /* the rank may be that of a whole container or shell */
	uint64_t job;	   /* the same for all its ranks; 0 if the launcher names no job */
	char job_name[48]; /* the same, as text for messages and file names */
};

/* False unless this process is one of several that a launcher started. */
bool rank_find(struct rank *rank);

/* The same, but ignores a rank that was set by hand or belongs to an interactive shell. */
bool rank_find_launched(struct rank *rank);
