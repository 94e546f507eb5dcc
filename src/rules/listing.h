/*
 * Copies of entries, for the views and the inspecting functions.
 */
#ifndef TENURE_LISTING_H
#define TENURE_LISTING_H

#include "nodes/pg_list.h"

#include "rules/step.h"

/* An entry of any kind. What a kind does not have is zero. */
typedef struct Listed
{
	int slot;
	text *key;
	Moment deadline;
	text *owner;
	int64 token; /* a waiter's ticket */
	bool shared;
	bool released;
	int pid;
	Moment since;
	int64 size; /* bytes or ids */
	text *lease;
	text *value;
} Listed;

typedef struct Listing
{
	Kind kind;
	const uint32 *ns_ids; /* by slot: the namespace to list there, or 0 */
	Bytes prefix;
	bool with_values;
	bool (*emit)(const Listed *item, void *state); /* returns false to stop */
	void *state;
} Listing;

extern void list_entries(Call *call, const Listing *listing);
extern List *list_name(Call *call, Kind kind, Bytes key);

#endif
