/*
 * The SQL functions behind tenure.stats and tenure.partitions. They wait for no commit, so they
 * answer while the journal is stuck.
 */
#include "postgres.h"

#include "catalog/namespace.h"
#include "miscadmin.h"
#include "utils/acl.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "api/access.h"
#include "api/rowset.h"
#include "journal/await.h"
#include "store/registry.h"
#include "store/wheel.h"

/* The figures of one partition, or the sum of several. */
typedef struct Figures
{
	int64 entries[KINDS];
	int64 counters[COUNTERS];
	int64 lock_waits;
	int64 backlog;
	int64 longest_hold;
	int64 cleanup_lag;
	Moment last_flush_at;
} Figures;

/* The right to a view's function is the right to the view. */
static void
open_view(RowSet *rows, FunctionCallInfo fcinfo, const char *view)
{
	Oid relation = get_relname_relid(view, get_namespace_oid(TENURE_SCHEMA, false));
	AclResult result = pg_class_aclcheck(relation, GetUserId(), ACL_SELECT);

	if (result != ACLCHECK_OK)
		aclcheck_error(result, OBJECT_VIEW, view);
	access_store(TO_READ);
	rowset_begin(rows, fcinfo);
}

static void
add_figures(Figures *sum, Partition *partition, Moment now)
{
	partitions_lock(partition_bit(partition), LW_SHARED);
	for (int kind = 0; kind < KINDS; kind++)
		sum->entries[kind] += partition->entries[kind];
	for (int counter = 0; counter < COUNTERS; counter++)
		sum->counters[counter] += partition->counters[counter];
	sum->lock_waits += atomic_get(&partition->lock_waits);
	sum->backlog += partition->records.bytes;
	sum->longest_hold = Max(sum->longest_hold, partition->longest_hold);
	sum->cleanup_lag = Max(sum->cleanup_lag, now - wheel_next_visit(&partition->wheel));
	sum->last_flush_at = Max(sum->last_flush_at, partition->last_flush_at);
	partitions_unlock();
}

static int64
stored_entries(const Figures *figures)
{
	return figures->entries[KIND_LEASE] + figures->entries[KIND_KEY] + figures->entries[KIND_CACHE];
}

static int
paused_namespaces(Moment now)
{
	int paused = 0;

	partitions_lock_any(LW_SHARED);
	for (uint32 slot = 0; slot < store->namespace_slots; slot++)
		paused += store->namespaces[slot].def.paused_until > now;
	partitions_unlock();
	return paused;
}

static void
put_journal_figures(RowSet *rows, int64 backlog)
{
	JournalState *journal = &store->journal;
	bool behind = backlog > 0 || !journal_has_committed(atomic_get(&journal->wanted_epoch));
	int64 lag = behind ? Max(rows->now - atomic_get(&journal->caught_up_at), 0) : 0;

	put_number(rows, atomic_get(&journal->commits));
	put_number(rows, atomic_get(&journal->compactions));
	put_number(rows, atomic_get(&journal->table_bytes));
	put_number(rows, backlog);
	put_number(rows, lag / USECS_PER_MSEC);
}

SQL_FUNCTION(read_stats)
{
	Figures sum = {0};
	RowSet rows;
	int error_code;
	int worker_pid;

	open_view(&rows, fcinfo, "stats");
	for (int i = 0; i < PARTITIONS; i++)
		add_figures(&sum, &store->partitions[i], rows.now);
	put_number(&rows, stored_entries(&sum));
	for (int kind = 0; kind < KINDS; kind++)
		put_number(&rows, sum.entries[kind]);
	put_number(&rows, atomic_get(&store->used_bytes));
	put_number(&rows, atomic_get(&store->max_bytes));
	put_number(&rows, (int64) sizeof(Store) + atomic_get(&store->pool.pages) * PAGE_BYTES);
	for (int counter = COUNT_GRANTS; counter <= COUNT_LOST_FENCES; counter++)
		put_number(&rows, sum.counters[counter]);
	put_number(&rows, atomic_get(&store->refusals));
	put_number(&rows, sum.lock_waits);
	put_number(&rows, sum.counters[COUNT_RECLAIMED]);
	put_number(&rows, sum.counters[COUNT_VISITED]);
	put_number(&rows, sum.counters[COUNT_FLUSHES] / PARTITIONS);
	put_number(&rows, sum.longest_hold);
	put_number(&rows, sum.cleanup_lag / USECS_PER_MSEC);
	put_journal_figures(&rows, sum.backlog);
	put_number(&rows, paused_namespaces(rows.now));
	worker_pid = launch_worker_pid();
	put_optional(&rows, Int32GetDatum(worker_pid), worker_pid != 0);
	put_string(&rows, launch_last_error(&error_code));
	put(&rows, TimestampTzGetDatum(store->loaded_at));
	put(&rows, TimestampTzGetDatum(atomic_get(&store->stats_reset)));
	end_row(&rows);
	return 0;
}

SQL_FUNCTION(read_partitions)
{
	RowSet rows;

	open_view(&rows, fcinfo, "partitions");
	for (int i = 0; i < PARTITIONS; i++)
	{
		Figures figures = {0};

		add_figures(&figures, &store->partitions[i], rows.now);
		put(&rows, Int32GetDatum(i));
		put_number(&rows, stored_entries(&figures));
		put_number(&rows, figures.lock_waits);
		for (int counter = COUNT_RECLAIMED; counter <= COUNT_FLUSHES; counter++)
			put_number(&rows, figures.counters[counter]);
		put_moment(&rows, figures.last_flush_at);
		end_row(&rows);
	}
	return 0;
}

SQL_FUNCTION(reset_stats)
{
	access_store(TO_REMOVE);
	for (int i = 0; i < PARTITIONS; i++)
	{
		Partition *partition = &store->partitions[i];

		partitions_lock(partition_bit(partition), LW_EXCLUSIVE);
		memset(partition->counters, 0, sizeof(partition->counters));
		partition->longest_hold = 0;
		pg_atomic_write_u64(&partition->lock_waits, 0);
		partitions_unlock();
	}
	pg_atomic_write_u64(&store->refusals, 0);
	pg_atomic_write_u64(&store->journal.commits, 0);
	pg_atomic_write_u64(&store->journal.compactions, 0);
	pg_atomic_write_u64(&store->stats_reset, GetCurrentTimestamp());
	PG_RETURN_BOOL(true);
}
