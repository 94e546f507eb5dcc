/*
 * Locking partitions. A process locks one set at a time, and unlocks it as a whole.
 */
#ifndef TENURE_PARTITION_H
#define TENURE_PARTITION_H

#include "port/pg_bitutils.h"

#include "store/pool.h"

extern bool partitions_enter(PartitionSet set, LWLockMode mode);
extern void partitions_lock(PartitionSet set, LWLockMode mode);
extern bool partition_join(Partition *partition);
extern bool partition_is_busy(Partition *partition);
extern PartitionSet partitions_unlock(void);
extern void wake_after_unlock(int proc_number);

static inline PartitionSet
partition_bit(const Partition *partition)
{
	return UINT64CONST(1) << (partition - store->partitions);
}

/* Remove the first partition from a set that has one. */
static inline Partition *
partition_pop(PartitionSet *set)
{
	int number = pg_rightmost_one_pos64(*set);

	*set &= *set - 1;
	return &store->partitions[number];
}

/* Lock enough to read the namespaces. */
static inline void
partitions_lock_any(LWLockMode mode)
{
	partitions_lock(partition_bit(&store->partitions[PARTITIONS - 1]), mode);
}

#define AssertLocked(partition) Assert(LWLockHeldByMeInMode(&(partition)->lock, LW_EXCLUSIVE))

#endif
