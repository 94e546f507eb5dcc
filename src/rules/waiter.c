#include "postgres.h"

#include "libpq/libpq-be.h"
#include "miscadmin.h"

#include "rules/waiter.h"

Shape
waiter_shape(const EntryName *name, Bytes owner)
{
	return entry_shape(KIND_WAITER, name->key.len, 0, sizeof(Waiter) + owner.len);
}

static Entry *
find_mine(const EntryName *name)
{
	foreach_entry (entry, name, KIND_WAITER)
	{
		if (waiter_of(entry)->proc_number == MyProcNumber)
			return entry;
	}
	return NULL;
}

/* Join a key's queue, for which the room is reserved, or return this process's place in it. */
Waiter *
waiter_join(const EntryName *name, int64 ticket, Bytes owner, Moment now, Moment deadline)
{
	Entry *entry = find_mine(name);
	Shape shape = waiter_shape(name, owner);
	Waiter *waiter;

	if (entry != NULL)
		return waiter_of(entry);
	waiter = waiter_of(entry_create(name, &shape, deadline));
	*waiter = (Waiter){.ticket = ticket,
					   .since = now,
					   .wakes_at = NEVER,
					   .proc_number = MyProcNumber,
					   .pid = MyProcPid,
					   .owner_len = owner.len};
	memcpy(waiter->owner, owner.data, owner.len);
	return waiter;
}

/* Leave a key's queue, knowing that nobody else can have the key before some time. */
void
waiter_leave(const EntryName *name, Moment busy_until)
{
	Entry *entry = find_mine(name);

	if (entry == NULL)
		return;
	entry_remove(name->partition, entry);
	waiter_wake(name, busy_until);
}

/* Leave a key's queue with no lock held, as after an error. */
void
waiter_abandon(const EntryName *name)
{
	if (!partitions_enter(partition_bit(name->partition), LW_EXCLUSIVE))
		return;
	waiter_leave(name, 0);
	partitions_unlock();
}

static void
wake(const Waiter *waiter)
{
	if (waiter->proc_number != MyProcNumber)
		wake_after_unlock(waiter->proc_number);
}

/* See that the first waiter looks at the key no later than some time, and any drainers now. */
void
waiter_wake(const EntryName *name, Moment by)
{
	Waiter *first = NULL;
	Moment now;

	if (!partition_has_waiters(name->partition))
		return;
	now = clock_now();
	foreach_entry (entry, name, KIND_WAITER)
	{
		Waiter *waiter = waiter_of(entry);

		if (waiter->ticket == DRAINER_TICKET)
			wake(waiter);
		else if (entry_deadline(entry) > now && (first == NULL || waiter->ticket < first->ticket))
			first = waiter;
	}
	if (first != NULL && first->wakes_at > by)
		wake(first);
}

bool
waiter_is_draining(const EntryName *name)
{
	if (!partition_has_waiters(name->partition))
		return false;
	foreach_entry (entry, name, KIND_WAITER)
	{
		if (waiter_of(entry)->ticket == DRAINER_TICKET)
			return true;
	}
	return false;
}

/* Return what a waiter sleeps on: its latch, and its client's going away. */
static WaitEventSet *
wait_set(void)
{
	static WaitEventSet *kept;
	WaitEventSet *set;

	if (kept != NULL)
		return kept;
	set = CreateWaitEventSet(SESSION_WAIT_SET_OWNER, 3);
	AddWaitEventToSet(set, WL_LATCH_SET, PGINVALID_SOCKET, MyLatch, NULL);
	AddWaitEventToSet(set, WL_EXIT_ON_PM_DEATH, PGINVALID_SOCKET, NULL, NULL);
	if (MyProcPort != NULL && WaitEventSetCanReportClosed())
		AddWaitEventToSet(set, WL_SOCKET_CLOSED, MyProcPort->sock, NULL, NULL);
	kept = set;
	return set;
}

/* Sleep until woken or until a time, which may be NEVER. No lock may be held. */
void
waiter_sleep(Moment until)
{
	static uint32 wait_event;
	int64 timeout = whole_msecs(Max(until - clock_now(), 0));
	WaitEvent events[3];
	int count;

	if (wait_event == 0)
		wait_event = named_wait_event("TenureLease");
	CHECK_FOR_INTERRUPTS();

	/* A wait that finds the latch set does not look at the socket, so look again. */
	do
	{
		count = WaitEventSetWait(wait_set(), Min(timeout, INT_MAX), events, lengthof(events),
								 wait_event);
		ResetLatch(MyLatch);
		timeout = 0;
	} while (count == 1 && events[0].events == WL_LATCH_SET);
	for (int i = 0; i < count; i++)
	{
		if ((events[i].events & WL_SOCKET_CLOSED) != 0)
		{
			ClientConnectionLost = true;
			InterruptPending = true;
		}
	}
	CHECK_FOR_INTERRUPTS();
}
