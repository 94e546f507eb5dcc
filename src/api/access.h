/*
 * Beginning a call: is it possible here, and may this role make it?
 */
#ifndef TENURE_ACCESS_H
#define TENURE_ACCESS_H

#include "api/args.h"
#include "rules/step.h"

typedef enum Intent
{
	TO_READ,
	TO_REMOVE, /* a change that must work with no worker to be had */
	TO_CHANGE,
} Intent;

extern void access_store(Intent intent);
extern Call access_namespace(Bytes name, Intent intent);
extern bool access_allows(const NamespaceDef *def);
extern void access_end(void);

/* Begin a call whose last argument is its namespace. */
static inline Call
access_call(FunctionCallInfo fcinfo, Intent intent)
{
	Datum name = arg_datum(fcinfo, PG_NARGS() - 1, "namespace");

	return access_namespace(bytes_in(PG_DETOAST_DATUM_PACKED(name)), intent);
}

/* End a call that has changed something. */
static inline Datum
access_result(Datum result)
{
	access_end();
	return result;
}

#endif
