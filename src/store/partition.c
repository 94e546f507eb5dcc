/*
 * Partitions are locked in ascending order. While any is locked the pool's segments stay as they
 * are, so no reference can fail.
 */
#include "postgres.h"

#include "store/partition.h"
#include "store/quota.h"

#define MAX_DEFERRED_WAKES 16

static PartitionSet held;
static PartitionSet missed;
static LWLockMode held_mode;

static int deferred_wakes[MAX_DEFERRED_WAKES];
static int deferred_wake_count;

/* Lock partitions, or return false if the store is retired. */
bool
partitions_enter(PartitionSet set, LWLockMode mode)
{
	for (;;)
	{
		for (PartitionSet rest = set; rest != 0;)
		{
			Partition *partition = partition_pop(&rest);

			if (!LWLockAcquire(&partition->lock, mode))
				pg_atomic_fetch_add_u64(&partition->lock_waits, 1);
		}
		held = set;
		held_mode = mode;
		missed = 0;
		if (likely(pool_is_mapped() && !store->retired))
			return true;
		partitions_unlock();
		if (store->retired)
			return false;
		pool_map();
	}
}

void
partitions_lock(PartitionSet set, LWLockMode mode)
{
	if (!partitions_enter(set, mode))
		store_raise_retired();
}

/* Lock one more partition, out of order and so without waiting. */
bool
partition_join(Partition *partition)
{
	PartitionSet bit = partition_bit(partition);

	if ((held & bit) != 0 || LWLockConditionalAcquire(&partition->lock, held_mode))
	{
		held |= bit;
		return true;
	}
	missed |= held | bit;
	return false;
}

/* Tell whether locking a partition would wait just now. */
bool
partition_is_busy(Partition *partition)
{
	if (!LWLockConditionalAcquire(&partition->lock, LW_SHARED))
		return true;
	LWLockRelease(&partition->lock);
	return false;
}

/* Unlock everything. Return the set to lock next time, if a partition could not be joined. */
PartitionSet
partitions_unlock(void)
{
	quota_settle();
	if (pool_reserved > 0)
		pool_unreserve();
	while (held != 0)
		LWLockRelease(&partition_pop(&held)->lock);
	while (deferred_wake_count > 0)
		SetLatch(&ProcGlobal->allProcs[deferred_wakes[--deferred_wake_count]].procLatch);
	return missed;
}

/* Set a latch once its process would no longer run into this one's locks. */
void
wake_after_unlock(int proc_number)
{
	if (deferred_wake_count < MAX_DEFERRED_WAKES)
		deferred_wakes[deferred_wake_count++] = proc_number;
	else
		SetLatch(&ProcGlobal->allProcs[proc_number].procLatch);
}
