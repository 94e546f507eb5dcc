/*
 * One step decides every acquisition: it grants all of its keys, or queues for all of them, or
 * leaves them alone. A single key is the smallest case, and acquire_each() repeats that.
 */
#include "postgres.h"

#include "storage/ipc.h"

#include "rules/acquire.h"
#include "rules/call.h"
#include "rules/each.h"
#include "rules/stake.h"
#include "rules/waiter.h"

#define NEWCOMER PG_INT64_MAX

/* A step that has to remove dead holders lets others in after this much work. */
#define REMOVAL_WORK 64
#define MAX_WORK (SLICE_ENTRIES * REMOVAL_WORK)

typedef struct Attempt
{
	const Terms *terms;
	const EntryName *names;
	int count;
	int64 *tokens;
	int64 ticket;
	Moment gives_up_at; /* 0 until the first look */
	Moment wakes_at;
	int work;
} Attempt;

/* Who stands between a caller and one key. */
typedef struct Survey
{
	int entries;
	int rivals;		 /* holders that keep the key taken */
	bool exclusive;	 /* one of them is */
	bool own;		 /* one of them is held by the caller's owner */
	bool retaking;	 /* this transaction has released the key */
	Moment frees_at; /* the rivals' first deadline */
	Entry *dead;
} Survey;

/* The grants to take back, and the queues to leave, if the call fails. */
typedef struct Cleanup
{
	Call *call;
	const Bytes *keys;
	int64 *tokens;
	int count;
	bool queues;
} Cleanup;

static bool
is_released_here(const Call *call, const EntryName *name, Holder *holder)
{
	Stake *stake;

	if (!holder->released)
		return false;
	stake = stake_find(call->ns_name, name->key, (int64) holder->token);
	return stake != NULL && stake->released && stake->kept_until <= call->now;
}

static Survey
survey_holders(const Call *call, const EntryName *name, Bytes owner)
{
	Survey survey = {.frees_at = NEVER};

	foreach_entry (entry, name, KIND_LEASE)
	{
		Holder *holder = holder_of(entry);

		survey.entries++;
		if (holder_is_dead(entry, call->now))
			survey.dead = entry;
		else if (is_released_here(call, name, holder))
			survey.retaking = true;
		else
		{
			survey.rivals++;
			survey.exclusive |= !holder->shared;
			survey.own |=
				!holder->released && bytes_equal(holder_owner(name->partition, holder), owner);
			if (entry_deadline(entry) > call->now)
				survey.frees_at = Min(survey.frees_at, entry_deadline(entry));
		}
	}
	return survey;
}

/* Survey a key once its dead holders are gone. A crash must not bring one back beside a new one. */
static Step
survey_key(Call *call, Attempt *attempt, const EntryName *name, Survey *survey)
{
	call_depends_on(call, name);
	for (;;)
	{
		Step step;

		*survey = survey_holders(call, name, attempt->terms->grant.owner);
		if (survey->dead == NULL)
			return STEP_DONE;
		step = holder_reclaim(name, survey->dead);
		if (step != STEP_DONE)
			return step;
		name->partition->counters[COUNT_RECLAIMED]++;
		attempt->work += REMOVAL_WORK + survey->entries;
		if (attempt->work > MAX_WORK)
			return STEP_AGAIN;
	}
}

/* Tell whether anyone is ahead in a key's queue, and note when that may end by itself. */
static bool
is_queued_behind(const Call *call, Attempt *attempt, const EntryName *name)
{
	bool behind = false;

	if (!partition_has_waiters(name->partition))
		return false;
	foreach_entry (entry, name, KIND_WAITER)
	{
		int64 ticket = waiter_of(entry)->ticket;

		if (ticket != DRAINER_TICKET && ticket < attempt->ticket &&
			entry_deadline(entry) > call->now)
		{
			behind = true;
			attempt->wakes_at = Min(attempt->wakes_at, entry_deadline(entry));
		}
	}
	return behind;
}

static bool
is_blocked(const Call *call, Attempt *attempt, const EntryName *name, const Survey *survey)
{
	const Terms *terms = attempt->terms;
	bool taken = terms->grant.shared
					 ? survey->exclusive || survey->own || survey->rivals >= terms->max_holders
					 : survey->rivals > 0;

	attempt->wakes_at = Min(attempt->wakes_at, survey->frees_at);

	/* The queue is waiting for a retaking transaction, which therefore must not wait for it. */
	return (!survey->retaking && is_queued_behind(call, attempt, name)) || taken;
}

/* Reserve the room for an entry on each key: a grant, or a place in the queue. */
static Step
reserve(Call *call, const Attempt *attempt, bool to_queue)
{
	Bytes owner = attempt->terms->grant.owner;
	BatchRoom batch = {0};

	for (int i = 0; i < attempt->count; i++)
	{
		const EntryName *name = &attempt->names[i];
		Shape shape = to_queue ? waiter_shape(name, owner) : holder_shape(name, owner);
		Room room = to_queue ? (Room){.shape = &shape} : holder_room(name, owner, &shape);

		if (attempt->count == 1)
			return room_reserve(name->partition, call->ns, &room);
		batch_room_add(&batch, name, &room);
	}
	return batch_room_reserve(&batch, call->ns, KIND_LEASE);
}

static void
leave_queues(Attempt *attempt, Moment busy_until)
{
	for (int i = 0; i < attempt->count && attempt->ticket != NEWCOMER; i++)
		waiter_leave(&attempt->names[i], busy_until);
	attempt->ticket = NEWCOMER;
}

static Step
grant_all(Call *call, Attempt *attempt)
{
	const Grant *grant = &attempt->terms->grant;
	Step step = reserve(call, attempt, false);

	if (step != STEP_DONE)
		return step;
	for (int i = 0; i < attempt->count; i++)
	{
		const EntryName *name = &attempt->names[i];
		Entry *same = i > 0 ? holder_find_held(name, NULL, ANY_TOKEN, call->now) : NULL;

		/* A key that is given twice is granted once. */
		attempt->tokens[i] = same != NULL ? (int64) holder_of(same)->token
										  : holder_grant(call, name, grant, EVENT_GRANT);
	}
	leave_queues(attempt, grant->shared ? 0 : call->now + grant->ttl);
	return STEP_DONE;
}

static Step
queue_or_give_up(Call *call, Attempt *attempt)
{
	int64 *counters = attempt->names[0].partition->counters;

	if (call->now >= attempt->gives_up_at)
	{
		counters[COUNT_CONFLICTS]++;
		leave_queues(attempt, 0);
		return STEP_DONE;
	}
	if (attempt->ticket == NEWCOMER)
	{
		Step step = reserve(call, attempt, true);

		if (step != STEP_DONE)
			return step;
		attempt->ticket = (int64) pg_atomic_add_fetch_u64(&store->last_ticket, 1);
		counters[COUNT_WAITS]++;
	}
	for (int i = 0; i < attempt->count; i++)
	{
		Waiter *waiter = waiter_join(&attempt->names[i], attempt->ticket,
									 attempt->terms->grant.owner, call->now, attempt->gives_up_at);

		waiter->shared = attempt->terms->grant.shared;
		waiter->wakes_at = attempt->wakes_at;
	}
	return STEP_DONE;
}

static Step
renew_own(Call *call, Attempt *attempt, Entry *entry)
{
	Step step = holder_renew(call, attempt->names, entry, attempt->terms->grant.ttl);

	call_depends_on(call, attempt->names);
	if (step == STEP_DONE)
		attempt->tokens[0] = (int64) holder_of(entry)->token;
	return step;
}

static void
raise_too_many_holders(const EntryName *name)
{
	partitions_unlock();
	ereport(ERROR, errcode(ERRCODE_PROGRAM_LIMIT_EXCEEDED),
			errmsg("key %s already has %d holders", bytes_quoted(name->key), MAX_HOLDERS));
}

static Step
attempt_step(Call *call, void *state)
{
	Attempt *attempt = state;
	const Terms *terms = attempt->terms;
	Moment paused_until = call->ns->def.paused_until;
	bool blocked = paused_until > call->now;
	Entry *own;

	if (terms->renews &&
		(own = holder_find_held(attempt->names, &terms->grant.owner, ANY_TOKEN, call->now)) != NULL)
		return renew_own(call, attempt, own);

	if (attempt->gives_up_at == 0)
		attempt->gives_up_at = call->now + terms->wait;
	attempt->wakes_at = blocked ? Min(paused_until, attempt->gives_up_at) : attempt->gives_up_at;
	attempt->work = 0;
	for (int i = 0; i < attempt->count; i++)
	{
		const EntryName *name = &attempt->names[i];
		Survey survey;
		Step step = survey_key(call, attempt, name, &survey);

		if (step != STEP_DONE)
			return step;
		blocked |= is_blocked(call, attempt, name, &survey);
		if (!blocked && survey.entries >= MAX_HOLDERS)
			raise_too_many_holders(name);
	}
	return blocked ? queue_or_give_up(call, attempt) : grant_all(call, attempt);
}

/* Take back a grant, unless another call has shown its token to someone who may rely on it. */
static void
take_back(const EntryName *name, int64 token)
{
	Entry *entry;

	if (!partitions_enter(partition_bit(name->partition), LW_EXCLUSIVE))
		return;
	entry = holder_find(name, token);
	if (entry != NULL && !holder_of(entry)->reported && !holder_of(entry)->released)
		holder_end(name, entry);
	partitions_unlock();
}

static void
undo(const Cleanup *cleanup)
{
	for (int i = 0; i < cleanup->count; i++)
	{
		EntryName name = call_name(cleanup->call, KIND_LEASE, cleanup->keys[i]);

		if (cleanup->queues)
			waiter_abandon(&name);
		if (cleanup->tokens[i] != 0)
			take_back(&name, cleanup->tokens[i]);
		cleanup->tokens[i] = 0;
	}
}

static void
undo_after_error(int code, Datum arg)
{
	LWLockReleaseAll();
	undo((Cleanup *) DatumGetPointer(arg));
}

static void
attempt_until_answered(Call *call, Attempt *attempt, EntryName *names, const Cleanup *cleanup)
{
	PartitionSet partitions = 0;

	for (int i = 0; i < attempt->count; i++)
	{
		names[i] = call_name(call, KIND_LEASE, cleanup->keys[i]);
		partitions |= partition_bit(names[i].partition);
	}
	for (;;)
	{
		call_run(call, partitions, LW_EXCLUSIVE, attempt_step, attempt);
		if (attempt->ticket != NEWCOMER)
		{
			waiter_sleep(attempt->wakes_at);
			continue;
		}
		if (each_confirm(call, cleanup->keys, attempt->count, attempt->tokens))
			return;
		undo(cleanup);
		if (clock_now() >= attempt->gives_up_at)
			return;
	}
}

/* Take all of at least one key, or none, and return which. The tokens start as zeroes. */
bool
acquire_all(Call *call, const Bytes *keys, int count, const Terms *terms, int64 *tokens)
{
	EntryName only;
	EntryName *names = count == 1 ? &only : palloc(count * sizeof(EntryName));
	Attempt attempt = {
		.terms = terms, .names = names, .count = count, .tokens = tokens, .ticket = NEWCOMER};
	Cleanup cleanup = {
		.call = call, .keys = keys, .tokens = tokens, .count = count, .queues = terms->wait > 0};

	PG_ENSURE_ERROR_CLEANUP(undo_after_error, PointerGetDatum(&cleanup));
	attempt_until_answered(call, &attempt, names, &cleanup);
	PG_END_ENSURE_ERROR_CLEANUP(undo_after_error, PointerGetDatum(&cleanup));
	return tokens[0] != 0;
}

typedef struct Each
{
	const Terms *terms;
	int64 *tokens;
	int64 wanted;
} Each;

static Step
attempt_one_step(Call *call, const EntryName *name, int i, void *state)
{
	Each *each = state;
	Attempt attempt = {.terms = each->terms,
					   .names = name,
					   .count = 1,
					   .tokens = &each->tokens[i],
					   .ticket = NEWCOMER};
	Step step = attempt_step(call, &attempt);

	each->wanted -= each->tokens[i] != 0;
	return step;
}

/* Try no more keys at a time than are still wanted, so that their order does not matter. */
static void
attempt_each(Call *call, Each *each, const Cleanup *cleanup)
{
	for (int start = 0; start < cleanup->count && each->wanted > 0;)
	{
		int end = start + (int) Min(each->wanted, cleanup->count - start);

		each_key(call, cleanup->keys, start, end, attempt_one_step, each);
		start = end;
	}
	(void) each_confirm(call, cleanup->keys, cleanup->count, cleanup->tokens);
}

/* Take the free keys in order, without waiting for any. The tokens start as zeroes. */
void
acquire_each(Call *call, const Bytes *keys, int count, const Terms *terms, int64 max_count,
			 int64 *tokens)
{
	Cleanup cleanup = {.call = call, .keys = keys, .tokens = tokens, .count = count};

	Assert(terms->wait == 0);
	PG_ENSURE_ERROR_CLEANUP(undo_after_error, PointerGetDatum(&cleanup));
	attempt_each(call, &(Each){terms, tokens, max_count}, &cleanup);
	PG_END_ENSURE_ERROR_CLEANUP(undo_after_error, PointerGetDatum(&cleanup));
}
