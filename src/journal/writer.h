/*
 * Committing what is queued. Only the worker calls these.
 */
#ifndef TENURE_WRITER_H
#define TENURE_WRITER_H

#include "journal/record.h"

/* What the queues of one kind held at an instant. */
typedef struct Batch
{
	PartitionSet partitions;
	size_t queue_offset; /* in a Partition */
	int64 bytes;
	Queue queues[PARTITIONS];
} Batch;

extern void batch_take(Batch *batch, PartitionSet partitions, size_t queue_offset);
extern void batch_discard(const Batch *batch);

extern void writer_start(const RowHeader *last, const LoadRecord *load);
extern bool writer_has_work(void);
extern bool writer_has_plenty(void);
extern int64 writer_commit(void);
extern void writer_commit_unacknowledged(void);
extern void writer_begin_compaction(void);
extern void writer_end_compaction(void);
extern bool writer_is_compacting(void);

#endif
