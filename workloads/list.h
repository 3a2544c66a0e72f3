/* Every workload, in the order of the course. */
WORKLOAD(vector_add)
