/*
 * The system's part of the work, which takes time by the megabyte, is done with no LWLock held.
 */
#include "postgres.h"

#include "store/claim.h"
#include "store/partition.h"
#include "store/resize.h"

static bool
add_segment(void)
{
	int number = pool_absent_segment();
	dsm_segment *segment = number < 0 ? NULL : pool_create_segment(number);

	if (segment == NULL)
		return false;
	if (!partitions_enter(ALL_PARTITIONS, LW_EXCLUSIVE))
	{
		dsm_detach(segment);
		store_raise_retired();
	}
	pool_add_segment(number, segment);
	partitions_unlock();
	pg_atomic_write_u64(&store->pool.grown_at, system_clock(CLOCK_MONOTONIC));
	return true;
}

/* Grow until so many pages are free. Return false if the system refuses. */
bool
resize_grow(uint32 free_pages)
{
	bool grown = true;

	claim_take(CLAIM_GROWTH);
	pool_map();
	while (grown && atomic_get(&store->pool.available) < free_pages)
		grown = add_segment();
	claim_release(CLAIM_GROWTH);
	return grown;
}

/* Give one unused segment back, if so many pages stay free. Return whether there was one. */
bool
resize_shrink(uint32 keep_pages)
{
	dsm_handle handle = DSM_HANDLE_INVALID;
	int number;

	if (pool_spare_segment(keep_pages) < 0)
		return false;
	partitions_lock(ALL_PARTITIONS, LW_EXCLUSIVE);
	number = pool_spare_segment(keep_pages);
	if (number >= 0)
		handle = pool_remove_segment(number);
	partitions_unlock();
	if (handle == DSM_HANDLE_INVALID)
		return false;
	dsm_unpin_segment(handle);
	pool_map();
	return true;
}
