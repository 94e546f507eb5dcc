/*
 * Events are taken before a commit and sent after it, so a listener hears of no grant that a crash
 * could take back. They go in a transaction of their own, so a full NOTIFY queue loses only them.
 */
#include "postgres.h"

#include "access/xact.h"
#include "commands/async.h"
#include "miscadmin.h"

#include "journal/writer.h"
#include "store/partition.h"
#include "store/queue.h"
#include "worker/notify.h"

/* NOTIFY's limit, which its header does not export. */
#define MAX_PAYLOAD (BLCKSZ - NAMEDATALEN - 128 - 1)

static const char *const event_names[] = {
	[EVENT_GRANT] = "grant",   [EVENT_TRANSFER] = "transfer", [EVENT_RELEASE] = "release",
	[EVENT_EXPIRY] = "expiry", [EVENT_RESET] = "reset",
};

static Batch events;

void
notify_take_events(void)
{
	batch_take(&events, pg_atomic_exchange_u64(&store->journal.pending_events, 0),
			   offsetof(Partition, events));
}

static char *
payload_of(const Record *record, const NamespaceDef *def, bool with_key)
{
	char *ns = bytes_quoted(bytes_of(NameStr(def->name)));
	Bytes owner = {record->body.data + sizeof(EventRecord),
				   record->body.len - (int) sizeof(EventRecord)};
	EventRecord event;

	memcpy(&event, record->body.data, sizeof(event));
	if (event.event == EVENT_RESET)
		return psprintf("{\"event\":\"%s\",\"namespace\":%s}", event_names[event.event], ns);
	return psprintf(
		"{\"event\":\"%s\",\"namespace\":%s,\"key\":%s,\"owner\":%s,\"token\":" INT64_FORMAT "}",
		event_names[event.event], ns, with_key ? bytes_quoted(record->key) : "null",
		bytes_quoted(owner), event.token);
}

static void
send_event(const Record *record)
{
	NamespaceDef def;
	char *payload;

	partitions_lock_any(LW_SHARED);
	def = store->namespaces[record->header.slot].def;
	partitions_unlock();

	/* Stamps rise, so one below the id is from an earlier namespace in this slot. */
	if (record->header.stamp < def.id || NameStr(def.notify)[0] == '\0')
		return;
	payload = payload_of(record, &def, true);
	if (strlen(payload) > MAX_PAYLOAD)
		payload = payload_of(record, &def, false);
	Async_Notify(NameStr(def.notify), payload);
}

static void
send_queue(Queue queue)
{
	StringInfoData stream;
	Record record;

	initStringInfo(&stream);
	while (queue.bytes > 0)
	{
		Bytes piece = queue_read(&queue);

		appendBinaryStringInfo(&stream, piece.data, piece.len);
	}
	while (record_next(&stream, &record))
		send_event(&record);
}

static void
send_batch(void)
{
	StartTransactionCommand();
	for (PartitionSet rest = events.partitions; rest != 0;)
		send_queue(events.queues[partition_pop(&rest) - store->partitions]);
	CommitTransactionCommand();
}

void
notify_send_events(void)
{
	if (events.bytes == 0)
		return;
	PG_TRY();
	{
		send_batch();
	}
	PG_CATCH();
	{
		HOLD_INTERRUPTS();
		EmitErrorReport();
		AbortCurrentTransaction();
		FlushErrorState();
		RESUME_INTERRUPTS();
	}
	PG_END_TRY();
	batch_discard(&events);
}
