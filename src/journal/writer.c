/*
 * One transaction commits the records of every caller since the last one, the namespaces that
 * have changed, and a new horizon. Nothing is acknowledged or leaves its queue before that.
 */
#include "postgres.h"

#include "access/xact.h"
#include "access/xlog.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/builtins.h"

#include "journal/await.h"
#include "journal/horizon.h"
#include "journal/rows.h"
#include "journal/writer.h"
#include "store/partition.h"
#include "store/queue.h"

/* A step of the wall clock by more than this is recorded, as a load converts by the last row. */
#define MAX_CLOCK_DRIFT (20 * USECS_PER_MSEC)

/* Small commits keep a caller from waiting behind a large one, or for the worker's core. */
#define PLENTY_BYTES (INT64CONST(64) << 10)

static RowHeader header;
static const LoadRecord *pending_load;

/* A worker's first commit is a real one: its predecessor's last may not have reached a standby. */
static bool first_commit = true;

/* The namespaces as they were last written. */
static NamespaceRecord namespaces[MAX_NAMESPACES];
static int namespace_count;
static int64 namespaces_version = -1;

/* A compaction's first row, and the size of the rows before it. */
static int64 compaction_row;
static int64 superseded_bytes;

void
batch_take(Batch *batch, PartitionSet partitions, size_t queue_offset)
{
	batch->partitions = partitions;
	batch->queue_offset = queue_offset;
	batch->bytes = 0;
	while (partitions != 0)
	{
		Partition *partition = partition_pop(&partitions);
		Queue *copy = &batch->queues[partition - store->partitions];

		partitions_lock(partition_bit(partition), LW_SHARED);
		*copy = *(Queue *) ((char *) partition + queue_offset);
		partitions_unlock();
		batch->bytes += copy->bytes;
	}
}

void
batch_discard(const Batch *batch)
{
	for (PartitionSet rest = batch->partitions; rest != 0;)
	{
		Partition *partition = partition_pop(&rest);

		partitions_lock(partition_bit(partition), LW_EXCLUSIVE);
		queue_discard((Queue *) ((char *) partition + batch->queue_offset),
					  batch->queues[partition - store->partitions].bytes);
		partitions_unlock();
	}
}

/*
 * Prepare a new worker's first commit. If it has just loaded the store, say how. It carries on from
 * the last row, if there is one, which its predecessor may have committed without telling anyone.
 */
void
writer_start(const RowHeader *last, const LoadRecord *load)
{
	store->journal.first_row = last != NULL ? last->first_row : rows_next_id();
	pending_load = load;
	header = (RowHeader){.format = JOURNAL_FORMAT,
						 .system = GetSystemIdentifier(),
						 .database = MyDatabaseId,
						 .timeline = GetWALInsertionTimeLine(),
						 .first_row = store->journal.first_row,
						 .ceiling = last != NULL ? last->ceiling : 0,
						 .encoding = GetDatabaseEncoding()};
	pg_atomic_write_u64(&store->journal.pending_records, ALL_PARTITIONS);
	pg_atomic_write_u64(&store->journal.pending_events, ALL_PARTITIONS);
}

static bool
wall_clock_has_stepped(void)
{
	Moment before = clock_now();
	int64 drift = (clock_wall() - header.wall) - (before - header.clock);

	/* Being descheduled between two readings is no step. */
	return Max(drift, -drift) > MAX_CLOCK_DRIFT + (clock_now() - before);
}

/* Tell whether there is a reason to commit besides records and requests. */
static bool
has_own_work(void)
{
	return first_commit || header.first_row != store->journal.first_row ||
		   rows_have_garbage(header.first_row) || wall_clock_has_stepped();
}

/* Tell whether something that no caller waits for needs a commit. */
bool
writer_has_work(void)
{
	return atomic_get(&store->journal.pending_records) != 0 || has_own_work();
}

/* Tell whether so much is queued that it should not wait. As a hint, this needs no lock. */
bool
writer_has_plenty(void)
{
	int64 bytes = 0;

	for (PartitionSet rest = atomic_get(&store->journal.pending_records); rest != 0;)
		bytes += partition_pop(&rest)->records.bytes;
	return bytes > PLENTY_BYTES;
}

static void
write_record(RecordType type, int slot, const void *body, size_t len)
{
	RecordHeader record = {.type = type, .slot = slot, .body_len = len};

	rows_write(&record, sizeof(record));
	rows_write(body, len);
}

static void
write_namespace(int slot)
{
	Namespace *ns = &store->namespaces[slot];
	NamespaceRecord record = {0};
	const char *role;

	partitions_lock_any(LW_SHARED);
	record.def = ns->def;
	record.cover = atomic_get(&ns->cover.wanted);
	record.longest_ttl = atomic_get(&ns->longest_ttl.wanted);
	partitions_unlock();
	role = OidIsValid(record.def.role) ? GetUserNameFromId(record.def.role, true) : NULL;
	namestrcpy(&record.role_name, role != NULL ? role : "");
	if (slot < namespace_count && memcmp(&record, &namespaces[slot], sizeof(record)) == 0)
		return;
	write_record(RECORD_NAMESPACE, slot, &record, sizeof(record));
	namespaces[slot] = record;
}

/* The batch is already taken, so each of its records finds its namespace, or a later one. */
static void
write_namespaces(void)
{
	int count;

	partitions_lock_any(LW_SHARED);
	namespaces_version = atomic_get(&store->namespaces_version);
	count = (int) store->namespace_slots;
	partitions_unlock();
	for (int slot = 0; slot < count; slot++)
		write_namespace(slot);
	namespace_count = count;
}

static void
write_batch(const Batch *batch, bool with_namespaces)
{
	header.clock = clock_now();
	header.wall = clock_wall();
	header.ceiling = Max(header.ceiling, token_at(header.wall) + HORIZON_WINDOW);
	header.ceiling = Max(header.ceiling, atomic_get(&store->journal.ceiling.wanted));

	rows_open(&header);
	if (pending_load != NULL)
		write_record(RECORD_LOAD, 0, pending_load, sizeof(LoadRecord));
	if (with_namespaces)
		write_namespaces();
	for (PartitionSet rest = batch->partitions; rest != 0;)
	{
		Queue queue = batch->queues[partition_pop(&rest) - store->partitions];

		while (queue.bytes > 0)
		{
			Bytes piece = queue_read(&queue);

			rows_write(piece.data, piece.len);
		}
	}
	pg_atomic_fetch_add_u64(&store->journal.table_bytes, rows_close());
}

static void
publish_namespaces(void)
{
	partitions_lock_any(LW_SHARED);
	for (int slot = 0; slot < namespace_count; slot++)
	{
		Namespace *ns = &store->namespaces[slot];

		if (ns->def.id != namespaces[slot].def.id)
			continue;
		atomic_raise(&ns->cover.committed, namespaces[slot].cover);
		atomic_raise(&ns->longest_ttl.committed, namespaces[slot].longest_ttl);
	}
	partitions_unlock();
}

static void
publish_commit(bool with_namespaces)
{
	JournalState *journal = &store->journal;

	if (with_namespaces)
		publish_namespaces();
	pg_atomic_write_u64(&journal->horizon.committed, header.clock);
	pg_atomic_write_u64(&journal->ceiling.committed, header.ceiling);
	pg_atomic_fetch_add_u64(&journal->commits, 1);
	if (journal->first_row != header.first_row)
	{
		journal->first_row = header.first_row;
		pg_atomic_fetch_sub_u64(&journal->table_bytes, superseded_bytes);
		pg_atomic_fetch_add_u64(&journal->compactions, 1);
	}
	if (first_commit)
		launch_publish_error(0, "");
	first_commit = false;
	pending_load = NULL;
}

static void
acknowledge(Epoch epoch)
{
	Epoch before = pg_atomic_exchange_u64(&store->journal.committed_epoch, epoch);

	if (before + 1 == epoch)
		ConditionVariableBroadcast(&store->journal.committed[epoch % 2]);
	else
		journal_wake_callers();
}

/* Close the open epoch, commit it if it has anything, and return the size of its records. */
int64
writer_commit(void)
{
	JournalState *journal = &store->journal;
	Moment started = clock_now();
	Epoch epoch = pg_atomic_fetch_add_u64(&journal->open_epoch, 1);
	bool bounds_wanted = pg_atomic_exchange_u64(&journal->horizon_wanted, false);
	bool with_namespaces;
	Batch batch;

	batch_take(&batch, pg_atomic_exchange_u64(&journal->pending_records, 0),
			   offsetof(Partition, records));
	with_namespaces = bounds_wanted || namespaces_version != atomic_get(&store->namespaces_version);
	if (batch.bytes > 0 || with_namespaces || has_own_work())
	{
		rows_begin_transaction();
		write_batch(&batch, with_namespaces);
		rows_delete_garbage(header.first_row, batch.bytes == 0 && !with_namespaces);
		rows_commit_transaction();

		/*
		 * A commit returns normally when an order to exit ends its wait for a standby. So does one
		 * that sees the postmaster die, which sets only ProcDiePending.
		 */
		if (ProcDiePending)
			InterruptPending = true;
		CHECK_FOR_INTERRUPTS();
		publish_commit(with_namespaces);
	}
	acknowledge(epoch);
	batch_discard(&batch);
	pg_atomic_write_u64(&journal->caught_up_at, started);
	return batch.bytes;
}

/* On the way out, save what was to be written behind. It stays queued for a successor. */
void
writer_commit_unacknowledged(void)
{
	RowHeader last;
	Batch batch;

	batch_take(&batch, ALL_PARTITIONS, offsetof(Partition, records));
	if (batch.bytes == 0)
		return;
	if (rows_try_begin_transaction() && rows_find_end(&last))
	{
		namespace_count = 0;
		write_batch(&batch, true);
	}
	rows_commit_transaction();
}

/* Note that every live entry will be queued again from now on. */
void
writer_begin_compaction(void)
{
	compaction_row = rows_next_id();
	superseded_bytes = atomic_get(&store->journal.table_bytes);
	namespace_count = 0;
	namespaces_version = -1;
}

/* Note that they all have been, so that the next commit makes the older rows garbage. */
void
writer_end_compaction(void)
{
	header.first_row = compaction_row;
}

/* Tell whether a compaction has begun and is not yet committed. */
bool
writer_is_compacting(void)
{
	return compaction_row > store->journal.first_row;
}
