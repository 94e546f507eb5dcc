/*
 * A caller appends, marks its partition as pending, and then reads the open epoch. The worker
 * closes the epoch, and then takes the marks and locks their partitions. So a record is in the
 * commit of the epoch that its caller read, or in an earlier one.
 */
#include "postgres.h"

#include "journal/append.h"
#include "journal/await.h"

/* Start a record, for which the pages are reserved. Return the queue that takes its body. */
Queue *
journal_begin(Partition *partition, RecordType type, int slot, Bytes key, size_t body_len)
{
	bool event = type == RECORD_EVENT;
	Queue *queue = event ? &partition->events : &partition->records;
	pg_atomic_uint64 *pending =
		event ? &store->journal.pending_events : &store->journal.pending_records;
	RecordHeader header = {.type = type,
						   .slot = slot,
						   .stamp = store->namespaces[slot].def.stamp,
						   .key_len = key.len,
						   .body_len = body_len};

	AssertLocked(partition);
	queue_append(queue, &header, sizeof(header));
	queue_append(queue, key.data, key.len);
	if ((pg_atomic_read_u64(pending) & partition_bit(partition)) == 0)
		pg_atomic_fetch_or_u64(pending, partition_bit(partition));
	if (event)
		journal_hurry(journal_open_epoch());
	return queue;
}

/* Return the commit that will hold everything appended so far. */
Epoch
journal_open_epoch(void)
{
	pg_read_barrier();
	return pg_atomic_read_u64(&store->journal.open_epoch);
}

/* Make every answer about a name wait for the records just appended, and return their commit. */
Epoch
journal_mark_changed(const EntryName *name)
{
	Epoch epoch = journal_open_epoch();

	*journal_change_slot(name) = epoch;
	name->partition->last_change = epoch;
	return epoch;
}
