/*
 * A fence holds nobody up until the transaction commits. Just before that, its grant is checked
 * again and pinned. The pin keeps the key taken until the commit is visible.
 */
#include "postgres.h"

#include "access/xact.h"

#include "journal/launch.h"
#include "rules/call.h"
#include "rules/each.h"
#include "rules/fence.h"
#include "rules/holder.h"
#include "rules/stake.h"
#include "rules/waiter.h"

/* Nobody signals that a grant with the most pins has lost one. */
#define PIN_RECHECK_MS 1000

typedef struct Fencing
{
	EntryName name;
	int64 token;
	bool held;
} Fencing;

typedef enum Pinning
{
	PINNED,
	PIN_LOST,
	PIN_BARRED,
} Pinning;

static Stake *last_fenced;

static void
raise_lost(const char *ns_name, Bytes key, int64 token)
{
	ereport(ERROR, errcode(ERRCODE_LEASE_LOST), errmsg("lease %s is lost", bytes_quoted(key)),
			errdetail("Token " INT64_FORMAT " does not hold it in namespace %s.", token,
					  bytes_quoted(bytes_of(ns_name))));
}

static Step
check_step(Call *call, void *state)
{
	Fencing *fencing = state;
	Entry *entry = holder_find(&fencing->name, fencing->token);

	call_depends_on(call, &fencing->name);
	fencing->held = entry != NULL && holder_is_held(entry, call->now);
	if (fencing->held)
		(void) holder_report(call, entry);
	else
		fencing->name.partition->counters[COUNT_LOST_FENCES]++;
	return STEP_DONE;
}

void
fence_lease(Call *call, Bytes key, int64 token, bool release_at_end)
{
	Fencing fencing = {.name = call_name(call, KIND_LEASE, key), .token = token};
	Stake *stake;

	call_change(call, &fencing.name, check_step, &fencing);
	if (!fencing.held)
		raise_lost(call->ns_name, key, token);
	stake = stake_make(call, &fencing.name, token);
	stake->release_at_end |= release_at_end;
	if (!each_confirm(call, &key, 1, &fencing.token))
		raise_lost(call->ns_name, key, token);
	if (stake->fences > 0)
		return;
	stake->fences = 1;
	stake->key->fences++;
	stake->fenced_in = GetCurrentSubTransactionId();
	stake->fenced_before = last_fenced;
	last_fenced = stake;
}

/* Lock a stake's partition, unless the extension has been dropped since. */
static bool
enter(const Stake *stake)
{
	return stake->store_serial == store_serial &&
		   partitions_enter(partition_bit(stake->name.partition), LW_EXCLUSIVE);
}

static Pinning
pin(Stake *stake)
{
	Partition *partition = stake->name.partition;
	Pinning result = PINNED;
	Entry *entry;

	if (!enter(stake))
		return PIN_LOST;
	entry = holder_find(&stake->name, stake->token);
	if (entry == NULL || entry_deadline(entry) <= clock_now() ||
		(holder_of(entry)->released && !stake->released))
	{
		partition->counters[COUNT_LOST_FENCES]++;
		result = PIN_LOST;
	}
	else if (store->pins_barred || holder_of(entry)->pins == MAX_PINS ||
			 waiter_is_draining(&stake->name))
		result = PIN_BARRED;
	else
	{
		holder_of(entry)->pins++;
		partition->pins++;
		stake->pinned = true;
	}
	partitions_unlock();
	return result;
}

static void
unpin(Stake *stake, Entry *entry)
{
	stake->pinned = false;
	stake->name.partition->pins--;
	if (--holder_of(entry)->pins == 0)
		waiter_wake(&stake->name, entry_deadline(entry));
}

static void
release_now(const Stake *stake, Entry *entry)
{
	Moment now = clock_now();

	if (stake->released && stake->kept_until > now)
		holder_end_at(&stake->name, entry, stake->kept_until);
	else if (stake->released || (stake->release_at_end && holder_is_held(entry, now)))
		holder_end(&stake->name, entry);
}

/*
 * Unpin a stake's grant, and release it too if the transaction is over. Only mapping a new segment
 * can fail here. After a commit that is a PANIC, which is also the only way to lose the pin safely.
 */
static void
settle(Stake *stake, bool at_end)
{
	bool releases = at_end && (stake->released || stake->release_at_end);
	bool was_pinned = stake->pinned;
	bool awaited;
	Entry *entry;

	if ((!was_pinned && !releases) || !enter(stake))
		return;
	entry = holder_find(&stake->name, stake->token);
	if (was_pinned)
		unpin(stake, entry);
	if (releases && entry != NULL)
		release_now(stake, entry);
	awaited = was_pinned && store->pins_barred;
	partitions_unlock();
	if (awaited)
		ConditionVariableBroadcast(&store->pins_changed);
	if (releases)
		launch_if_missing();
}

/* Pin every fenced grant or none. Waiting with some pinned could deadlock with a drainer. */
static bool
pin_all(void *unused)
{
	for (Stake *stake = last_fenced; stake != NULL; stake = stake->fenced_before)
	{
		Pinning result = pin(stake);

		if (result == PIN_LOST)
			raise_lost(stake->ns_name, stake->name.key, stake->token);
		if (result == PIN_BARRED)
		{
			for (Stake *pinned = last_fenced; pinned != stake; pinned = pinned->fenced_before)
				settle(pinned, false);
			return false;
		}
	}
	return true;
}

/* Repeat a test until it passes, whenever a bar on pins is lifted or a barred pin goes. */
void
fence_await_pins(bool (*done)(void *), void *state)
{
	static uint32 wait_event;

	if (likely(done(state)))
		return;
	if (wait_event == 0)
		wait_event = named_wait_event("TenureFence");
	ConditionVariablePrepareToSleep(&store->pins_changed);
	while (!done(state))
		(void) ConditionVariableTimedSleep(&store->pins_changed, PIN_RECHECK_MS, wait_event);
	ConditionVariableCancelSleep();
}

static void
refuse_prepare(void)
{
	for (Stake *stake = all_stakes; stake != NULL; stake = stake->next)
	{
		if (stake->fences > 0 || stake->released || stake->release_at_end)
			ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
					errmsg("cannot PREPARE a transaction that has fenced or released a lease"));
	}
}

static void
at_transaction_event(XactEvent event, void *unused)
{
	Stake *stakes = all_stakes;

	if (event == XACT_EVENT_PRE_COMMIT)
		fence_await_pins(pin_all, NULL);
	else if (event == XACT_EVENT_PRE_PREPARE)
		refuse_prepare();
	else if (event == XACT_EVENT_COMMIT || event == XACT_EVENT_ABORT || event == XACT_EVENT_PREPARE)
	{
		stakes_forget();
		last_fenced = NULL;
		for (Stake *stake = stakes; stake != NULL; stake = stake->next)
			settle(stake, true);
	}
}

/* Subtransaction ids rise, so the fences made since one began are the newest. */
static void
at_subtransaction_event(SubXactEvent event, SubTransactionId id, SubTransactionId parent,
						void *unused)
{
	while (event == SUBXACT_EVENT_ABORT_SUB && last_fenced != NULL && last_fenced->fenced_in >= id)
	{
		last_fenced->fences = 0;
		last_fenced->key->fences--;
		last_fenced = last_fenced->fenced_before;
	}
}

void
fence_init(void)
{
	RegisterXactCallback(at_transaction_event, NULL);
	RegisterSubXactCallback(at_subtransaction_event, NULL);
}
