/*
 * A hierarchical timing wheel, exact to the microsecond.
 *
 * Read times as numbers in base 64. An entry is filed at the level of the highest digit in which
 * its time differs from the cursor, in the slot for that digit. So a lower level is always
 * earlier. When the cursor enters a slot, the caller takes its entries one at a time, and removes
 * each or files it anew, which is at a lower level or later. It can stop after any of them.
 */
#include "postgres.h"

#include "port/pg_bitutils.h"

#include "store/wheel.h"

#define DIGIT_BITS 6

/* Slots have ids from 1, all smaller than any reference. */
#define IS_SLOT_ID(ref) ((ref) <= WHEEL_LEVELS * WHEEL_FANOUT)

void
wheel_file(Wheel *wheel, Ref ref, Moment when)
{
	Entry *entry = entry_at(ref);
	uint64 time = Max(when, wheel->cursor);
	int level = pg_leftmost_one_pos64((time ^ wheel->cursor) | 1) / DIGIT_BITS;
	int digit = (int) ((time >> (level * DIGIT_BITS)) % WHEEL_FANOUT);
	int slot = level * WHEEL_FANOUT + digit;

	entry->earlier = slot + 1;
	entry->later = wheel->slots[slot];
	if (entry->later != 0)
		entry_at(entry->later)->earlier = ref;
	wheel->slots[slot] = ref;
	wheel->occupied[level] |= UINT64CONST(1) << digit;
}

/* Point an entry's neighbours elsewhere, and return the reference that led to it. */
static Ref
relink(Wheel *wheel, const Entry *entry, Ref forward, Ref backward)
{
	Ref ref;

	if (entry->later != 0)
		entry_at(entry->later)->earlier = backward;
	if (IS_SLOT_ID(entry->earlier))
	{
		uint32 slot = entry->earlier - 1;

		ref = wheel->slots[slot];
		wheel->slots[slot] = forward;
		if (forward == 0)
			wheel->occupied[slot / WHEEL_FANOUT] &= ~(UINT64CONST(1) << slot % WHEEL_FANOUT);
	}
	else
	{
		ref = entry_at(entry->earlier)->later;
		entry_at(entry->earlier)->later = forward;
	}
	return ref;
}

/* Take out an entry that is filed, and return its reference. */
Ref
wheel_unfile(Wheel *wheel, Entry *entry)
{
	Ref ref = relink(wheel, entry, entry->later, entry->earlier);

	entry->earlier = 0;
	return ref;
}

/* Make the links to an entry lead to its copy. */
void
wheel_repoint(Wheel *wheel, Entry *entry, Ref to)
{
	if (entry->earlier != 0)
		(void) relink(wheel, entry, to, to);
}

/* Return the id of the slot to visit next, or 0, and when its time starts. */
static uint32
next_slot(const Wheel *wheel, Moment *start)
{
	*start = wheel->cursor;
	if (wheel->draining != 0 && wheel->slots[wheel->draining - 1] != 0)
		return wheel->draining;
	for (int level = 0; level < WHEEL_LEVELS; level++)
	{
		int shift = level * DIGIT_BITS;
		int digit;

		if (wheel->occupied[level] == 0)
			continue;
		digit = pg_rightmost_one_pos64(wheel->occupied[level]);
		*start = ((wheel->cursor >> shift) / WHEEL_FANOUT * WHEEL_FANOUT + digit) << shift;
		return level * WHEEL_FANOUT + digit + 1;
	}
	*start = NEVER;
	return 0;
}

/* Return an entry that may be due, or NULL. The caller must remove it or file it after now. */
Entry *
wheel_due(Wheel *wheel, Moment now)
{
	Moment start;
	uint32 slot = next_slot(wheel, &start);

	if (start > now)
	{
		if (start > wheel->cursor)
		{
			wheel->cursor = Max(wheel->cursor, now);
			wheel->draining = 0;
		}
		return NULL;
	}
	wheel->cursor = start;
	wheel->draining = slot;
	return entry_at(wheel->slots[slot - 1]);
}

/* Return when wheel_due() will next have an entry, or NEVER. */
Moment
wheel_next_visit(const Wheel *wheel)
{
	Moment start;

	(void) next_slot(wheel, &start);
	return start;
}
