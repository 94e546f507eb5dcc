/*
 * Every change to a lease passes through here, with its journal record, event and wake-up.
 */
#include "postgres.h"

#include "journal/horizon.h"
#include "rules/holder.h"
#include "rules/waiter.h"

/* Find a grant in any state. */
Entry *
holder_find(const EntryName *name, int64 token)
{
	foreach_entry (entry, name, KIND_LEASE)
	{
		if ((int64) holder_of(entry)->token == token)
			return entry;
	}
	return NULL;
}

/* Find a grant that is still held, by its owner if that is given and its token if that is. */
Entry *
holder_find_held(const EntryName *name, const Bytes *owner, int64 token, Moment now)
{
	foreach_entry (entry, name, KIND_LEASE)
	{
		Holder *holder = holder_of(entry);

		if (holder_is_held(entry, now) && (token == ANY_TOKEN || (int64) holder->token == token) &&
			(owner == NULL || bytes_equal(holder_owner(name->partition, holder), *owner)))
			return entry;
	}
	return NULL;
}

/* Return a grant's token, for an answer that shows it or vouches for it. */
int64
holder_report(Call *call, Entry *entry)
{
	Holder *holder = holder_of(entry);

	holder->reported = true;
	call_needs(call, horizon_for_token((int64) holder->token));
	return (int64) holder->token;
}

static int64
lease_record_bytes(int key_len, int owner_len)
{
	return record_bytes(key_len, sizeof(LeaseRecord) + owner_len);
}

static int64
event_bytes(const EntryName *name, int owner_len)
{
	if (NameStr(name_namespace(name)->def.notify)[0] == '\0')
		return 0;
	return record_bytes(name->key.len, sizeof(EventRecord) + owner_len);
}

static void
record_state(Partition *partition, Entry *entry, Moment deadline)
{
	Holder *holder = holder_of(entry);
	Bytes owner = holder_owner(partition, holder);
	LeaseRecord record = {.token = (int64) holder->token,
						  .deadline = deadline,
						  .granted_ms = (int64) holder->granted_ms,
						  .brief_ttl_ms = holder->brief_ttl_ms,
						  .flags = (holder->shared ? LEASE_RECORD_SHARED : 0) |
								   (holder->released ? LEASE_RECORD_RELEASED : 0) |
								   (holder->loaded ? LEASE_RECORD_LOADED : 0)};
	Queue *queue = journal_begin(partition, RECORD_LEASE, entry->slot, entry_key(entry),
								 sizeof(record) + owner.len);

	queue_append(queue, &record, sizeof(record));
	queue_append(queue, owner.data, owner.len);
	holder->recorded = true;
}

static void
record_end(const EntryName *name, Holder *holder)
{
	int64 token = (int64) holder->token;

	if (holder->recorded)
		queue_append(
			journal_begin(name->partition, RECORD_LEASE_END, name->slot, name->key, sizeof(token)),
			&token, sizeof(token));
	holder->recorded = false;
}

static void
announce(const EntryName *name, const Holder *holder, Event event)
{
	EventRecord record = {(int64) holder->token, event};
	Bytes owner = holder_owner(name->partition, holder);
	Queue *queue;

	if (event_bytes(name, 0) == 0)
		return;
	queue = journal_begin(name->partition, RECORD_EVENT, name->slot, name->key,
						  sizeof(record) + owner.len);
	queue_append(queue, &record, sizeof(record));
	queue_append(queue, owner.data, owner.len);
}

static int
brief_ttl_ms(int64 ttl)
{
	return ttl <= BRIEF_TTL ? (int) whole_msecs(ttl) : 0;
}

/* Make the answer wait until no crash can cut a new deadline short. */
static void
secure_deadline(Call *call, const EntryName *name, Entry *entry, int64 ttl, bool written)
{
	if (written)
	{
		record_state(name->partition, entry, entry_deadline(entry));
		call_needs(call, journal_mark_changed(name));
	}
	else
		call_needs(call, horizon_for_time(call->now));
	if (!call->ns->def.durable)
		call_needs(call, horizon_for_deadline(call->ns, entry_deadline(entry)));
	call_needs(call, horizon_for_ttl(call->ns, ttl));
}

static Shape
shape_for(const EntryName *name, OwnerCode code)
{
	return entry_shape(KIND_LEASE, name->key.len, 0,
					   sizeof(Holder) + (owner_is_in_entry(code) ? code : 0));
}

/* Return the shape of a new grant. It holds until a grant with another owner comes or goes. */
Shape
holder_shape(const EntryName *name, Bytes owner)
{
	return shape_for(name, owner_code(name->partition, owner));
}

/* Create a grant in memory only, for which the room is reserved. */
Entry *
holder_create(const EntryName *name, Bytes owner, const Holder *state, Moment deadline)
{
	OwnerCode code = owner_code(name->partition, owner);
	Shape shape = shape_for(name, code);
	Entry *entry = entry_create(name, &shape, deadline);

	*holder_of(entry) = *state;
	holder_of(entry)->owner_code = code;
	owner_store(name->partition, code, owner, holder_of(entry)->owner);
	return entry;
}

/* Remove a grant from memory only. */
void
holder_discard(Partition *partition, Entry *entry)
{
	owner_forget(partition, holder_of(entry)->owner_code);
	entry_remove(partition, entry);
}

/* Return the room for a grant. */
Room
holder_room(const EntryName *name, Bytes owner, const Shape *shape)
{
	bool durable = name_namespace(name)->def.durable;

	return (Room){shape, shape->cost, durable ? lease_record_bytes(name->key.len, owner.len) : 0,
				  event_bytes(name, owner.len)};
}

/* Make a grant, for which the room is reserved, and return its token. */
int64
holder_grant(Call *call, const EntryName *name, const Grant *grant, Event event)
{
	Partition *partition = name->partition;
	Holder state = {.shared = grant->shared,
					.granted_ms = (call->now / USECS_PER_MSEC) & GRANTED_MS_MASK,
					.brief_ttl_ms = brief_ttl_ms(grant->ttl)};
	Entry *entry;

	partition->last_token = Max(partition->last_token + 1, token_at(clock_wall()));
	state.token = partition->last_token;
	entry = holder_create(name, grant->owner, &state, call->now + grant->ttl);
	partition->counters[event == EVENT_GRANT ? COUNT_GRANTS : COUNT_TRANSFERS]++;
	call_needs(call, horizon_for_token(partition->last_token));
	secure_deadline(call, name, entry, grant->ttl, call->ns->def.durable);
	announce(name, holder_of(entry), event);

	return partition->last_token;
}

static void
move_deadline(const EntryName *name, Entry *entry, Moment deadline)
{
	if (deadline < entry_deadline(entry))
		waiter_wake(name, deadline);
	entry_set_deadline(name->partition, entry, deadline);
}

static Step
reserve_record(Partition *partition, Entry *entry)
{
	Room room = {.record_bytes = lease_record_bytes(entry_key(entry).len,
													holder_owner(partition, holder_of(entry)).len)};

	return room_reserve(partition, entry_namespace(entry), &room);
}

/* Renew a grant that is held. With the journalled TTL, the horizon stands in for a record. */
Step
holder_renew(Call *call, const EntryName *name, Entry *entry, int64 ttl)
{
	Holder *holder = holder_of(entry);
	int brief = brief_ttl_ms(ttl);
	bool written =
		call->ns->def.durable && (brief == 0 || brief != holder->brief_ttl_ms || holder->loaded);
	Step step = written ? reserve_record(name->partition, entry) : STEP_DONE;

	if (step != STEP_DONE)
		return step;
	(void) holder_report(call, entry);
	holder->loaded = false;
	holder->brief_ttl_ms = brief;
	move_deadline(name, entry, call->now + ttl);
	secure_deadline(call, name, entry, ttl, written);
	name->partition->counters[COUNT_RENEWALS]++;
	return STEP_DONE;
}

/*
 * Release a grant, but leave its key taken: for now as long as it was, and whatever happens until
 * some time. A crash ends the releasing transaction too, so the journal gets only that time.
 */
Step
holder_linger(Call *call, const EntryName *name, Entry *entry, Moment kept_until)
{
	Holder *holder = holder_of(entry);
	bool durable = call->ns->def.durable;
	Step step = durable ? reserve_record(name->partition, entry) : STEP_DONE;

	if (step != STEP_DONE)
		return step;
	holder->released = true;
	holder->loaded = false;
	holder->brief_ttl_ms = 0;

	/* Its owner may be waiting for a new place. */
	if (holder->shared)
		waiter_wake(name, 0);
	if (kept_until > entry_deadline(entry))
	{
		move_deadline(name, entry, kept_until);
		secure_deadline(call, name, entry, kept_until - call->now, durable);
	}
	else if (durable && kept_until > call->now)
		record_state(name->partition, entry, kept_until);
	else
		record_end(name, holder);
	return STEP_DONE;
}

/* Queue a grant's record again, for a compaction. */
Step
holder_rewrite(Partition *partition, Entry *entry)
{
	Step step = reserve_record(partition, entry);

	if (step == STEP_DONE)
		record_state(partition, entry, entry_deadline(entry));
	return step;
}

/* Return the size of the record that removing a grant takes. */
int64
holder_removal_bytes(const EntryName *name, Entry *entry)
{
	return holder_of(entry)->recorded ? record_bytes(name->key.len, sizeof(int64)) : 0;
}

static void
orphan_keys(Holder *holder)
{
	if (holder->has_keys)
		pg_atomic_fetch_add_u64(&store->sweeps_wanted, 1);
}

/* Remove a grant that is not pinned, for which the room is reserved. */
void
holder_remove(const EntryName *name, Entry *entry, Event cause)
{
	Holder *holder = holder_of(entry);
	int64 *counters = name->partition->counters;

	Assert(holder->pins == 0);
	record_end(name, holder);
	if (cause != EVENT_TRANSFER)
	{
		counters[cause == EVENT_RELEASE ? COUNT_RELEASES : COUNT_EXPIRATIONS]++;
		announce(name, holder, cause);
		waiter_wake(name, 0);
	}
	orphan_keys(holder);
	holder_discard(name->partition, entry);
}

/* Reserve the room to remove a grant that is not pinned, and remove it. */
Step
holder_try_remove(const EntryName *name, Entry *entry, Event cause)
{
	Holder *holder = holder_of(entry);
	Room room = {.record_bytes = holder_removal_bytes(name, entry),
				 .event_bytes = event_bytes(name, holder_owner(name->partition, holder).len)};
	Step step = room_reserve(name->partition, name_namespace(name), &room);

	if (step == STEP_DONE)
		holder_remove(name, entry, cause);
	return step;
}

/* Remove a dead grant, as expired unless it is marked as released. */
Step
holder_reclaim(const EntryName *name, Entry *entry)
{
	return holder_try_remove(name, entry,
							 holder_of(entry)->released ? EVENT_RELEASE : EVENT_EXPIRY);
}

/* Mark a grant as released, and free its key at some time or its deadline if that is sooner. */
void
holder_end_at(const EntryName *name, Entry *entry, Moment deadline)
{
	holder_of(entry)->released = true;
	move_deadline(name, entry, Min(deadline, entry_deadline(entry)));
}

/* Release a grant where failing is no option. If it cannot be removed now, cleanup will do it. */
void
holder_end(const EntryName *name, Entry *entry)
{
	if (holder_of(entry)->pins > 0 || holder_try_remove(name, entry, EVENT_RELEASE) != STEP_DONE)
		holder_end_at(name, entry, 0);
}
