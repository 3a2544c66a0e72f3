/* This process's place in a job that mpirun, srun or torchrun started. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct rank {
	unsigned number, size;
	bool inherited;	   /* a whole container or shell may have this place, and not one command */
	uint64_t job;	   /* the same for all its ranks; 0 if the launcher names no job */
	char job_name[48]; /* likewise, for people and file names */
};

/* False unless this process is one of several that a launcher started. */
bool rank_find(struct rank *rank);

/* The same, but passes over a place that was set by hand or is an interactive shell's. */
bool rank_find_launched(struct rank *rank);
