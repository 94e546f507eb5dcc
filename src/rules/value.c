/*
 * Every change to a key passes through here, with its journal record. An expiry needs none.
 */
#include "postgres.h"

#include "access/xact.h"
#include "mb/pg_wchar.h"

#include "rules/holder.h"
#include "rules/value.h"

typedef struct __attribute__((packed)) KeyBody
{
	uint16 lease_len : 15;
	uint16 binary : 1;

	/* Only if it is attached. */
	int64 token;
	char lease[FLEXIBLE_ARRAY_MEMBER];
} KeyBody;

/* Describe a key. Its bytes may be in several pieces, so only their length is given. */
Value
value_describe(Entry *entry)
{
	KeyBody *body = entry_body(entry);
	Value value = {.bytes.len = (int) entry_payload(entry)->size,
				   .binary = body->binary,
				   .deadline = entry_deadline(entry)};

	if (body->lease_len > 0)
	{
		value.lease = (Bytes){body->lease, body->lease_len};
		value.token = body->token;
	}
	return value;
}

/* Lock a lease's partition too, and find the grant if it is held. */
Step
value_find_lease(Call *call, int slot, Bytes lease, int64 token, Entry **holder)
{
	EntryName name = name_of(slot, KIND_LEASE, lease);

	if (!partition_join(name.partition))
		return STEP_AGAIN;
	call_depends_on(call, &name);
	*holder = holder_find_held(&name, NULL, token, call->now);
	return STEP_DONE;
}

/* Find out whether a key's entry is live, and until when. */
Step
value_check(Call *call, Entry *entry, Found *found)
{
	Value value = value_describe(entry);

	if (value.lease.len > 0)
	{
		Entry *holder;
		Step step = value_find_lease(call, entry->slot, value.lease, value.token, &holder);

		if (step != STEP_DONE)
			return step;
		value.deadline = holder != NULL ? entry_deadline(holder) : 0;
	}
	*found = (Found){entry, value.deadline > call->now, value.deadline};
	return STEP_DONE;
}

Step
value_find(Call *call, const EntryName *name, Found *found)
{
	Entry *entry = entry_next(name, KIND_KEY, NULL);

	call_depends_on(call, name);
	*found = (Found){0};
	return entry != NULL ? value_check(call, entry, found) : STEP_DONE;
}

/* Copy a key's bytes into a text or bytea. This allocates, so it comes before any change. */
struct varlena *
value_copy(Entry *entry)
{
	Payload *payload = entry_payload(entry);
	struct varlena *copy = palloc(VARHDRSZ + payload->size);

	SET_VARSIZE(copy, VARHDRSZ + payload->size);
	for (uint32 at = 0; at < payload->size; at += PAGE_BYTES)
		memcpy(VARDATA(copy) + at, payload_at(payload, at), payload_piece(payload, at));
	return copy;
}

/* Copy a key's bytes, or return NULL if they are not valid text. */
text *
value_copy_if_text(Entry *entry)
{
	text *copy = value_copy(entry);
	Bytes bytes = bytes_in(copy);

	return !value_describe(entry).binary || pg_verifymbstr(bytes.data, bytes.len, true) ? copy
																						: NULL;
}

/* Copy a key's bytes, or raise an error if they are not valid text. */
text *
value_copy_text(Entry *entry)
{
	text *copy = value_copy_if_text(entry);
	char *key;

	if (likely(copy != NULL))
		return copy;
	key = bytes_quoted(entry_key(entry));
	partitions_unlock();
	ereport(ERROR, errcode(ERRCODE_CHARACTER_NOT_IN_REPERTOIRE),
			errmsg("the value of key %s is not valid text in encoding \"%s\"", key,
				   GetDatabaseEncodingName()),
			errhint("Read it with tenure.key_get_bytes()."));
}

bool
value_equals(Entry *entry, Bytes expected)
{
	Payload *payload = entry_payload(entry);

	if (payload->size != (uint32) expected.len)
		return false;
	for (uint32 at = 0; at < payload->size; at += PAGE_BYTES)
	{
		if (memcmp(expected.data + at, payload_at(payload, at), payload_piece(payload, at)) != 0)
			return false;
	}
	return true;
}

static size_t
record_body_bytes(const Value *value)
{
	return sizeof(KeyRecord) + value->lease.len + value->bytes.len;
}

static void
record_state(Partition *partition, Entry *entry)
{
	Value value = value_describe(entry);
	Payload *payload = entry_payload(entry);
	KeyRecord record = {value.lease.len > 0 ? value.token : value.deadline, value.lease.len,
						value.binary};
	Queue *queue = journal_begin(partition, RECORD_KEY, entry->slot, entry_key(entry),
								 record_body_bytes(&value));

	queue_append(queue, &record, sizeof(record));
	queue_append(queue, value.lease.data, value.lease.len);
	for (uint32 at = 0; at < payload->size; at += PAGE_BYTES)
		queue_append(queue, payload_at(payload, at), payload_piece(payload, at));
}

/* Make answers wait for the record just queued, unless its writer has waived that. */
static void
secure_write(Call *call, const EntryName *name)
{
	if (synchronous_commit != SYNCHRONOUS_COMMIT_OFF)
		call_needs(call, journal_mark_changed(name));
}

Shape
value_shape(const EntryName *name, const Value *value)
{
	size_t body =
		value->lease.len > 0 ? sizeof(KeyBody) + value->lease.len : offsetof(KeyBody, token);

	return entry_shape(KIND_KEY, name->key.len, value->bytes.len, body);
}

/* Return the room for setting a key, whose entry is given if it has one. */
Room
value_room(const EntryName *name, Entry *old, const Value *value, const Shape *shape)
{
	bool durable = name_namespace(name)->def.durable;

	return (Room){.shape = shape,
				  .growth = shape->cost - entry_cost(old),
				  .record_bytes =
					  durable ? record_bytes(name->key.len, record_body_bytes(value)) : 0};
}

/* Set a key in memory only, for which the room is reserved. */
Entry *
value_store(const EntryName *name, Entry *old, const Value *value, const Shape *shape)
{
	Entry *entry = entry_replace(name, old, shape, value->deadline);
	Payload *payload = entry_payload(entry);
	KeyBody *body = entry_body(entry);

	for (uint32 at = 0; at < payload->size; at += PAGE_BYTES)
		memcpy(payload_at(payload, at), value->bytes.data + at, payload_piece(payload, at));
	body->lease_len = value->lease.len;
	body->binary = value->binary;
	if (value->lease.len > 0)
	{
		body->token = value->token;
		memcpy(body->lease, value->lease.data, value->lease.len);
	}
	return entry;
}

/* Set a key, whose entry is given if it has one. */
Step
value_put(Call *call, const EntryName *name, Entry *old, const Value *value)
{
	Shape shape = value_shape(name, value);
	Room room = value_room(name, old, value, &shape);
	Step step = room_reserve(name->partition, call->ns, &room);
	Entry *entry;

	if (step != STEP_DONE)
		return step;
	entry = value_store(name, old, value, &shape);
	if (call->ns->def.durable)
	{
		record_state(name->partition, entry);
		secure_write(call, name);
	}
	return STEP_DONE;
}

static Step
reserve_record(Partition *partition, Entry *entry, size_t body_len)
{
	Namespace *ns = entry_namespace(entry);
	Room room = {.record_bytes =
					 ns->def.durable ? record_bytes(entry_key(entry).len, body_len) : 0};

	return room_reserve(partition, ns, &room);
}

/* Give a key a deadline of its own, or NEVER. */
Step
value_set_deadline(Call *call, const EntryName *name, Entry *entry, Moment deadline)
{
	Value value = value_describe(entry);
	Step step = reserve_record(name->partition, entry, record_body_bytes(&value));

	if (step != STEP_DONE)
		return step;
	((KeyBody *) entry_body(entry))->lease_len = 0;
	entry_set_deadline(name->partition, entry, deadline);
	if (call->ns->def.durable)
	{
		record_state(name->partition, entry);
		secure_write(call, name);
	}
	return STEP_DONE;
}

Step
value_delete(Call *call, const EntryName *name, Entry *entry)
{
	Step step = reserve_record(name->partition, entry, 0);

	if (step != STEP_DONE)
		return step;
	entry_remove(name->partition, entry);
	if (call->ns->def.durable)
	{
		(void) journal_begin(name->partition, RECORD_KEY_END, name->slot, name->key, 0);
		secure_write(call, name);
	}
	return STEP_DONE;
}

/* Queue a key's record again, for a compaction. */
Step
value_rewrite(Partition *partition, Entry *entry)
{
	Value value = value_describe(entry);
	Step step = reserve_record(partition, entry, record_body_bytes(&value));

	if (step == STEP_DONE)
		record_state(partition, entry);
	return step;
}
