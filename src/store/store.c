/*
 * Creating, mapping and retiring a store.
 */
#include "postgres.h"

#include "miscadmin.h"
#include "storage/spin.h"
#include "utils/timestamp.h"

#include "store/pool.h"

Store *store;
uint64 store_serial;

static dsm_segment *store_segment;

/* All atomics here are plain words, so zeroed memory needs no pg_atomic_init_u64(). */
#if defined(PG_HAVE_ATOMIC_U64_SIMULATION) || !defined(HAVE_INT128)
#error "pg_tenure needs a 64-bit platform"
#endif

/* Make an empty store that outlives this process. It stays mapped. */
dsm_handle
store_create(Oid extension, int tranche)
{
	dsm_segment *segment = dsm_create(sizeof(Store), 0);
	Store *fresh = dsm_segment_address(segment);

	memset(fresh, 0, sizeof(Store));
	fresh->database = MyDatabaseId;
	fresh->extension = extension;
	fresh->handle = dsm_segment_handle(segment);
	if (!pg_strong_random(&fresh->seed, sizeof(fresh->seed)))
		elog(ERROR, "could not generate a hash seed");
	pg_atomic_write_u64(&fresh->stats_reset, GetCurrentTimestamp());
	pg_atomic_write_u64(&fresh->journal.open_epoch, 1);
	SpinLockInit(&fresh->worker.mutex);
	ConditionVariableInit(&fresh->journal.committed[0]);
	ConditionVariableInit(&fresh->journal.committed[1]);
	ConditionVariableInit(&fresh->pins_changed);
	LWLockInitialize(&fresh->pool.lock, tranche);
	for (int i = 0; i < PARTITIONS; i++)
		LWLockInitialize(&fresh->partitions[i].lock, tranche);

	dsm_pin_mapping(segment);
	dsm_pin_segment(segment);
	store_segment = segment;
	store = fresh;
	return fresh->handle;
}

/* Map a store, unless it is gone. */
bool
store_map(dsm_handle handle)
{
	Assert(store == NULL);
	store_segment = dsm_attach(handle);
	if (store_segment == NULL)
		return false;
	dsm_pin_mapping(store_segment);
	store = dsm_segment_address(store_segment);
	return true;
}

void
store_unmap(void)
{
	if (store == NULL)
		return;
	pool_unmap();
	dsm_detach(store_segment);
	store = NULL;
	store_serial++;
}

/* Give up a store. Its memory goes back to the system when the last process has unmapped it. */
void
store_retire(dsm_handle handle)
{
	bool mine = store != NULL && store->handle == handle;
	dsm_segment *segment = mine ? store_segment : dsm_attach(handle);
	Store *doomed = dsm_segment_address(segment);

	LWLockAcquire(&doomed->pool.lock, LW_EXCLUSIVE);
	doomed->retired = true;
	LWLockRelease(&doomed->pool.lock);
	pool_unpin_segments(&doomed->pool);
	dsm_unpin_segment(handle);
	store_wake_everyone(doomed->database);
	if (!mine)
		dsm_detach(segment);
}

/* Empty a store that is not yet loaded, which only the worker can be using. */
void
store_clear(void)
{
	size_t kept = offsetof(Partition, index);

	for (int i = 0; i < PARTITIONS; i++)
		memset((char *) &store->partitions[i] + kept, 0, sizeof(Partition) - kept);
	memset(store->namespaces, 0, sizeof(store->namespaces));
	store->namespace_slots = 0;
	pg_atomic_write_u64(&store->used_bytes, 0);
	pool_clear();
}

/* Set the latch of every process in a database. Those that wait for something else sleep on. */
void
store_wake_everyone(Oid database)
{
	for (uint32 i = 0; i < ProcGlobal->allProcCount; i++)
	{
		if (ProcGlobal->allProcs[i].databaseId == database)
			SetLatch(&ProcGlobal->allProcs[i].procLatch);
	}
}

void
store_raise_retired(void)
{
	ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
			errmsg("extension \"pg_tenure\" was dropped during this call"));
}
