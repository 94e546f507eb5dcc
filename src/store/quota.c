/*
 * Bytes are claimed against the limits before a change, and the shared totals are corrected once,
 * when the partitions are unlocked.
 */
#include "postgres.h"

#include "store/quota.h"

/* Keys and caches leave this fraction of each limit to leases. */
#define LEASE_SHARE 8

/* What this process has added to the totals, less what it has really used, in this lock hold. */
static Namespace *account;
static int64 credit;

/* Bytes that a call has claimed ahead for several lock holds. */
static Namespace *prepaid_account;
static int64 prepaid;

static void
add_to_totals(Namespace *ns, int64 bytes)
{
	pg_atomic_fetch_add_u64(&ns->used_bytes, bytes);
	pg_atomic_fetch_add_u64(&store->used_bytes, bytes);
}

static bool
add_within(pg_atomic_uint64 *total, int64 bytes, int64 limit, Kind kind)
{
	uint64 seen = pg_atomic_read_u64(total);

	if (kind != KIND_LEASE)
		limit -= limit / LEASE_SHARE;
	while ((int64) seen + bytes <= limit)
	{
		if (pg_atomic_compare_exchange_u64(total, &seen, seen + bytes))
			return true;
	}
	return false;
}

static Step
charge(Namespace *ns, Kind kind, int64 bytes)
{
	int64 quota = ns->def.max_memory > 0 ? ns->def.max_memory : PG_INT64_MAX;

	if (!add_within(&ns->used_bytes, bytes, quota, kind))
		return STEP_NAMESPACE_FULL;
	if (add_within(&store->used_bytes, bytes, atomic_get(&store->max_bytes), kind))
		return STEP_DONE;
	pg_atomic_fetch_sub_u64(&ns->used_bytes, bytes);
	return STEP_STORE_FULL;
}

static void
open_account(Namespace *ns)
{
	if (account != ns)
		quota_settle();
	account = ns;
}

/* Make sure that so many more bytes are within the limits. */
Step
quota_claim(Namespace *ns, Kind kind, int64 bytes)
{
	int64 lacking;
	Step step = STEP_DONE;

	open_account(ns);
	lacking = bytes - credit;
	if (bytes <= 0 || lacking <= 0)
		return STEP_DONE;
	if (prepaid_account == ns && prepaid >= lacking)
		prepaid -= lacking;
	else
		step = charge(ns, kind, lacking);
	if (step == STEP_DONE)
		credit += lacking;
	return step;
}

/* Count bytes as used, claimed or not, or as freed if negative. */
void
quota_use(Namespace *ns, int64 bytes)
{
	open_account(ns);
	credit -= bytes;
}

void
quota_settle(void)
{
	if (credit != 0)
		add_to_totals(account, -credit);
	credit = 0;
}

/* Claim bytes for later lock holds. The caller must reach quota_refund(), even after an error. */
Step
quota_prepay(Namespace *ns, Kind kind, int64 bytes)
{
	Step step = bytes > 0 ? charge(ns, kind, bytes) : STEP_DONE;

	if (step == STEP_DONE)
	{
		prepaid_account = ns;
		prepaid = bytes;
	}
	return step;
}

/* Give back what is left of a prepayment. Needs no lock. */
void
quota_refund(void)
{
	if (prepaid != 0)
		add_to_totals(prepaid_account, -prepaid);
	prepaid_account = NULL;
	prepaid = 0;
}
