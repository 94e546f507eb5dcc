/*
 * The entries of leases: one for each grant. The partition must be locked exclusively, except for
 * finding one.
 *
 * An entry keeps its key taken until its deadline, and beyond that while it is pinned. Its owner
 * holds it until the deadline or until it is marked as released.
 */
#ifndef TENURE_HOLDER_H
#define TENURE_HOLDER_H

#include "rules/owner.h"
#include "rules/step.h"

#define ANY_TOKEN 0
#define MAX_PINS ((1 << 14) - 1)
#define GRANTED_MS_MASK ((INT64CONST(1) << 38) - 1)

typedef struct __attribute__((packed)) Holder
{
	uint64 token : 53;
	uint64 owner_code : 9;
	uint64 shared : 1;
	uint64 reported : 1;	  /* a call other than the granting one has shown the token */
	uint64 granted_ms : 38;	  /* wraps around after eight years */
	uint64 brief_ttl_ms : 16; /* the journalled TTL, or 0 if every renewal is written */
	uint64 pins : 14;		  /* fenced transactions that are committing */
	uint64 released : 1;
	uint64 recorded : 1; /* the journal has it */
	uint64 loaded : 1;	 /* a load has extended it, and it has not been renewed since */
	uint64 has_keys : 1; /* attached */
	char owner[FLEXIBLE_ARRAY_MEMBER];
} Holder;

typedef struct Grant
{
	Bytes owner;
	int64 ttl;
	bool shared;
} Grant;

extern Entry *holder_find(const EntryName *name, int64 token);
extern Entry *holder_find_held(const EntryName *name, const Bytes *owner, int64 token, Moment now);
extern int64 holder_report(Call *call, Entry *entry);

extern Shape holder_shape(const EntryName *name, Bytes owner);
extern Entry *holder_create(const EntryName *name, Bytes owner, const Holder *state,
							Moment deadline);
extern void holder_discard(Partition *partition, Entry *entry);
extern Room holder_room(const EntryName *name, Bytes owner, const Shape *shape);
extern int64 holder_grant(Call *call, const EntryName *name, const Grant *grant, Event event);
extern Step holder_renew(Call *call, const EntryName *name, Entry *entry, int64 ttl);
extern Step holder_linger(Call *call, const EntryName *name, Entry *entry, Moment kept_until);
extern Step holder_rewrite(Partition *partition, Entry *entry);

extern int64 holder_removal_bytes(const EntryName *name, Entry *entry);
extern void holder_remove(const EntryName *name, Entry *entry, Event cause);
extern Step holder_try_remove(const EntryName *name, Entry *entry, Event cause);
extern Step holder_reclaim(const EntryName *name, Entry *entry);
extern void holder_end_at(const EntryName *name, Entry *entry, Moment deadline);
extern void holder_end(const EntryName *name, Entry *entry);

static inline Holder *
holder_of(Entry *entry)
{
	return (Holder *) entry_after_key(entry);
}

static inline Bytes
holder_owner(const Partition *partition, const Holder *holder)
{
	return owner_bytes(partition, holder->owner_code, holder->owner);
}

static inline bool
holder_is_held(Entry *entry, Moment now)
{
	return entry_deadline(entry) > now && !holder_of(entry)->released;
}

static inline bool
holder_is_dead(Entry *entry, Moment now)
{
	return entry_deadline(entry) <= now && holder_of(entry)->pins == 0;
}

#endif
