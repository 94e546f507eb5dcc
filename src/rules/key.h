/*
 * Calls on one expiring key.
 */
#ifndef TENURE_KEY_H
#define TENURE_KEY_H

#include "rules/value.h"

typedef enum Condition
{
	ALWAYS,
	IF_ABSENT,
	IF_PRESENT,
	IF_EXPECTED,
} Condition;

typedef struct KeyWrite
{
	Bytes bytes;
	bool binary;
	int64 ttl;
	Condition condition;
	Bytes expected;
} KeyWrite;

extern bool key_write(Call *call, Bytes key, const KeyWrite *write);
extern struct varlena *key_read(Call *call, Bytes key, bool as_text);
extern text *key_take(Call *call, Bytes key);
extern bool key_delete(Call *call, Bytes key, const Bytes *expected);
extern bool key_expire(Call *call, Bytes key, int64 ttl);
extern bool key_attach(Call *call, Bytes key, Bytes lease, int64 token);

#endif
