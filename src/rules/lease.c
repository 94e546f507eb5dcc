#include "postgres.h"

#include "access/xact.h"
#include "miscadmin.h"
#include "storage/ipc.h"

#include "journal/horizon.h"
#include "rules/call.h"
#include "rules/each.h"
#include "rules/lease.h"
#include "rules/stake.h"
#include "rules/waiter.h"

typedef struct Change
{
	EntryName name;
	const Claimant *claimant;
	int64 duration; /* the TTL, or hold_at_least */
	Bytes to;
	bool pinned; /* the step has done nothing, because of a pin */
	int64 token; /* of the grant that was renewed, made or ended, or 0 */
} Change;

/* The same change to each key of a batch. */
typedef struct Changes
{
	Change change;
	StepFunction function;
	int64 *tokens;
} Changes;

/* In place of a token: the key was pinned. */
#define POSTPONED (-1)

static Entry *
find_claimed(Call *call, Change *change)
{
	call_depends_on(call, &change->name);
	return holder_find_held(&change->name, &change->claimant->owner, change->claimant->token,
							call->now);
}

static Step
join_drainers(Call *call, void *state)
{
	EntryName *name = state;
	Shape shape = waiter_shape(name, bytes_of(""));
	Step step = room_reserve(name->partition, call->ns, &(Room){.shape = &shape});

	if (step == STEP_DONE)
		(void) waiter_join(name, DRAINER_TICKET, bytes_of(""), call->now, NEVER);
	return step;
}

static void
leave_drainers(int code, Datum name)
{
	LWLockReleaseAll();
	waiter_abandon((EntryName *) DatumGetPointer(name));
	ConditionVariableBroadcast(&store->pins_changed);
}

static bool
attempt_change(Call *call, Change *change, StepFunction function)
{
	change->pinned = false;
	call_change(call, &change->name, function, change);
	return !change->pinned;
}

/* Run a step that ends a grant. If that is pinned, wait for the commits and keep new pins out. */
static void
change_when_unpinned(Call *call, Change *change, StepFunction function)
{
	if (likely(attempt_change(call, change, function)))
		return;
	PG_ENSURE_ERROR_CLEANUP(leave_drainers, PointerGetDatum(&change->name));
	call_change(call, &change->name, join_drainers, &change->name);
	while (!attempt_change(call, change, function))
		waiter_sleep(NEVER);
	PG_END_ENSURE_ERROR_CLEANUP(leave_drainers, PointerGetDatum(&change->name));
	leave_drainers(0, PointerGetDatum(&change->name));
}

static Step
change_one_step(Call *call, const EntryName *name, int i, void *state)
{
	Changes *changes = state;
	Step step;

	changes->change.name = *name;
	step = changes->function(call, &changes->change);
	changes->tokens[i] = changes->change.pinned ? POSTPONED : changes->change.token;
	return step;
}

/* Change each key, and give its token or 0. Those that are pinned come last, one by one. */
static void
change_each(Call *call, const Bytes *keys, int count, Changes *changes)
{
	each_key(call, keys, 0, count, change_one_step, changes);
	for (int i = 0; i < count; i++)
	{
		if (changes->tokens[i] != POSTPONED)
			continue;
		changes->change.name = call_name(call, KIND_LEASE, keys[i]);
		change_when_unpinned(call, &changes->change, changes->function);
		changes->tokens[i] = changes->change.token;
	}
}

static Step
renew_step(Call *call, void *state)
{
	Change *change = state;
	Entry *entry = find_claimed(call, change);

	change->token = entry != NULL ? (int64) holder_of(entry)->token : 0;
	return entry != NULL ? holder_renew(call, &change->name, entry, change->duration) : STEP_DONE;
}

/* Renew each key, and give its token, or 0 if it is lost. */
void
lease_renew(Call *call, const Bytes *keys, int count, const Claimant *claimant, int64 ttl,
			int64 *tokens)
{
	Changes changes = {{.claimant = claimant, .duration = ttl}, renew_step, tokens};

	change_each(call, keys, count, &changes);
	(void) each_confirm(call, keys, count, tokens);
}

static Step
transfer_step(Call *call, void *state)
{
	Change *change = state;
	const EntryName *name = &change->name;
	Entry *entry = find_claimed(call, change);
	Grant grant = {.owner = change->to, .ttl = change->duration};
	Shape shape = holder_shape(name, change->to);
	Room room = holder_room(name, change->to, &shape);
	Step step;

	if (entry == NULL || holder_find_held(name, &change->to, ANY_TOKEN, call->now) != NULL)
		return STEP_DONE;
	change->pinned = holder_of(entry)->pins > 0;
	if (change->pinned)
		return STEP_DONE;

	/* A transfer works in a full store. */
	room.growth = 0;
	room.record_bytes += holder_removal_bytes(name, entry);
	step = room_reserve(name->partition, call->ns, &room);
	if (step != STEP_DONE)
		return step;
	grant.shared = holder_of(entry)->shared;

	/* The grant comes first, while its shape still holds. One commit takes both records. */
	change->token = holder_grant(call, name, &grant, EVENT_TRANSFER);
	holder_remove(name, entry, EVENT_TRANSFER);
	waiter_wake(name, grant.shared ? 0 : call->now + grant.ttl);
	return STEP_DONE;
}

/* Hand a lease over, and return the new token or 0. */
int64
lease_transfer(Call *call, Bytes key, const Claimant *claimant, Bytes to, int64 ttl)
{
	Change change = {
		.name = call_name(call, KIND_LEASE, key), .claimant = claimant, .duration = ttl, .to = to};

	if (bytes_equal(claimant->owner, to))
		call_change(call, &change.name, renew_step, &change);
	else
		change_when_unpinned(call, &change, transfer_step);
	(void) each_confirm(call, &key, 1, &change.token);
	return change.token;
}

/* Return until when hold_at_least keeps a key taken. A grant's time is kept to the millisecond. */
static Moment
kept_until(const Call *call, const Holder *holder, int64 hold_at_least)
{
	int64 now_ms = call->now / USECS_PER_MSEC;
	int64 age_ms = (now_ms - (int64) holder->granted_ms) & GRANTED_MS_MASK;

	return hold_at_least == 0 ? 0 : (now_ms - age_ms + 1) * USECS_PER_MSEC + hold_at_least;
}

/* Keep a loop that takes and releases a key in one transaction from piling up its grants. */
static void
drop_superseded(Call *call, const EntryName *name, Entry *latest)
{
	foreach_entry (entry, name, KIND_LEASE)
	{
		Holder *holder = holder_of(entry);
		Stake *stake;

		if (entry == latest || !holder->released ||
			entry_deadline(entry) > entry_deadline(latest) ||
			(holder_of(latest)->shared && !holder->shared))
			continue;
		stake = stake_find(call->ns_name, name->key, (int64) holder->token);
		if (stake != NULL && stake->released && stake->fences == 0 &&
			stake->kept_until <= call->now)
		{
			holder_end(name, entry);
			return;
		}
	}
}

static Step
release_at_end(Call *call, const EntryName *name, Entry *entry, Moment until)
{
	Stake *stake = stake_make(call, name, (int64) holder_of(entry)->token);
	Step step = holder_linger(call, name, entry, until);

	if (step != STEP_DONE)
		return step;
	stake->released = true;
	stake->kept_until = until;
	drop_superseded(call, name, entry);
	return STEP_DONE;
}

static Step
release_now(Call *call, const EntryName *name, Entry *entry, Moment until)
{
	bool worth_a_commit =
		holder_of(entry)->recorded && entry_deadline(entry) > call->now + BRIEF_TTL;
	Step step;

	if (until > call->now)
	{
		step = holder_linger(call, name, entry, until);
		if (step == STEP_DONE)
			holder_end_at(name, entry, until);
	}
	else
		step = holder_try_remove(name, entry, EVENT_RELEASE);
	if (step == STEP_DONE && worth_a_commit)
		call_needs(call, journal_mark_changed(name));
	return step;
}

static Step
release_step(Call *call, void *state)
{
	Change *change = state;
	const EntryName *name = &change->name;
	Entry *entry = find_claimed(call, change);
	Moment until;

	change->pinned = entry != NULL && holder_of(entry)->pins > 0;
	change->token = entry != NULL ? (int64) holder_of(entry)->token : 0;
	if (entry == NULL || change->pinned)
		return STEP_DONE;
	until = kept_until(call, holder_of(entry), change->duration);
	if (TransactionIdIsValid(GetTopTransactionIdIfAny()) || key_is_fenced(call->ns_name, name->key))
		return release_at_end(call, name, entry, until);
	return release_now(call, name, entry, until);
}

/* Release each key, and give its token, or 0 if it was lost. */
void
lease_release(Call *call, const Bytes *keys, int count, const Claimant *claimant,
			  int64 hold_at_least, int64 *tokens)
{
	Changes changes = {{.claimant = claimant, .duration = hold_at_least}, release_step, tokens};

	change_each(call, keys, count, &changes);
	(void) call_finish(call);
}

/* End every grant of a key at one instant. */
static Step
force_step(Call *call, void *state)
{
	Change *change = state;

	foreach_entry (entry, &change->name, KIND_LEASE)
		change->pinned |= holder_of(entry)->pins > 0;
	if (change->pinned)
		return STEP_DONE;
	foreach_entry (entry, &change->name, KIND_LEASE)
	{
		if (entry_deadline(entry) <= call->now)
			continue;
		change->token = Max(change->token, (int64) holder_of(entry)->token);
		holder_of(entry)->released = true;
		entry_set_deadline(change->name.partition, entry, 0);
	}
	waiter_wake(&change->name, 0);
	return STEP_DONE;
}

/* Remove a key's dead grants, one to a lock hold. */
static Step
purge_step(Call *call, void *state)
{
	EntryName *name = state;

	foreach_entry (entry, name, KIND_LEASE)
	{
		if (holder_is_dead(entry, call->now))
		{
			Step step = holder_reclaim(name, entry);

			return step == STEP_DONE ? STEP_AGAIN : step;
		}
	}
	if (call->ns->def.durable)
		call_needs(call, journal_mark_changed(name));
	return STEP_DONE;
}

/* End every grant of a key, and return whether one was live. */
bool
lease_force_release(Call *call, Bytes key)
{
	Change change = {.name = call_name(call, KIND_LEASE, key)};

	change_when_unpinned(call, &change, force_step);
	if (change.token != 0)
		ereport(LOG,
				errmsg("pg_tenure: role %s force-released lease %s in namespace %s",
					   bytes_quoted(bytes_of(GetUserNameFromId(GetUserId(), false))),
					   bytes_quoted(key), bytes_quoted(bytes_of(call->ns_name))),
				errdetail("Its token was " INT64_FORMAT ".", change.token));
	call_change(call, &change.name, purge_step, &change.name);
	(void) call_finish(call);
	return change.token != 0;
}
