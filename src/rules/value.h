/*
 * The entries of expiring keys. The partition must be locked, exclusively for changes.
 *
 * An attached key names a grant, and lives while that is held. Its own deadline is only the time
 * at which cleanup looks at it.
 */
#ifndef TENURE_VALUE_H
#define TENURE_VALUE_H

#include "rules/step.h"

/* What a key is set to. */
typedef struct Value
{
	Bytes bytes;
	bool binary; /* not known to be valid text */
	Moment deadline;
	Bytes lease; /* empty unless it is attached */
	int64 token;
} Value;

/* The result of looking up a key. */
typedef struct Found
{
	Entry *entry; /* NULL if there is none, but possibly past its deadline */
	bool live;
	Moment deadline; /* its lease's, if it is attached */
} Found;

extern Step value_find(Call *call, const EntryName *name, Found *found);
extern Step value_check(Call *call, Entry *entry, Found *found);
extern Step value_find_lease(Call *call, int slot, Bytes lease, int64 token, Entry **holder);
extern Value value_describe(Entry *entry);
extern struct varlena *value_copy(Entry *entry);
extern text *value_copy_if_text(Entry *entry);
extern text *value_copy_text(Entry *entry);
extern bool value_equals(Entry *entry, Bytes expected);

extern Shape value_shape(const EntryName *name, const Value *value);
extern Room value_room(const EntryName *name, Entry *old, const Value *value, const Shape *shape);
extern Entry *value_store(const EntryName *name, Entry *old, const Value *value,
						  const Shape *shape);
extern Step value_put(Call *call, const EntryName *name, Entry *old, const Value *value);
extern Step value_set_deadline(Call *call, const EntryName *name, Entry *entry, Moment deadline);
extern Step value_delete(Call *call, const EntryName *name, Entry *entry);
extern Step value_rewrite(Partition *partition, Entry *entry);

#endif
