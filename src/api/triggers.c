/*
 * The trigger functions.
 */
#include "postgres.h"

#include "catalog/pg_collation.h"
#include "catalog/pg_type.h"
#include "commands/trigger.h"
#include "executor/spi.h"
#include "parser/parse_coerce.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/rel.h"

#include "api/args.h"
#include "rules/namespace.h"
#include "rules/stake.h"
#include "store/registry.h"

/* The arguments of require_fence. */
typedef struct Requirement
{
	Relation table;
	const char *prefix;
	const char *column; /* empty for none */
	const char *ns_name;
} Requirement;

static TriggerData *
trigger_data(FunctionCallInfo fcinfo)
{
	if (!CALLED_AS_TRIGGER(fcinfo))
		ereport(ERROR, errcode(ERRCODE_E_R_I_E_TRIGGER_PROTOCOL_VIOLATED),
				errmsg("this function can only be called as a trigger"));
	return (TriggerData *) fcinfo->context;
}

static Requirement
requirement_of(const TriggerData *data)
{
	const Trigger *trigger = data->tg_trigger;
	int count = trigger->tgnargs;
	bool has_column = count > 1 && trigger->tgargs[1][0] != '\0';

	if (count < 1 || count > 3)
		ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
				errmsg("trigger \"%s\" has %d arguments", trigger->tgname, count),
				errhint("Use tenure.require_fence(prefix [, column [, namespace]])."));
	if (has_column && !TRIGGER_FIRED_FOR_ROW(data->tg_event))
		ereport(
			ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
			errmsg("trigger \"%s\" names a column, so it must be FOR EACH ROW", trigger->tgname));
	return (Requirement){data->tg_relation, trigger->tgargs[0],
						 has_column ? trigger->tgargs[1] : "",
						 count > 2 ? trigger->tgargs[2] : DEFAULT_NAMESPACE};
}

/* Call a cast's function, which may also take a type modifier and whether it is explicit. */
static Datum
call_cast(Oid function, Datum value)
{
	int count = get_func_nargs(function);

	if (count == 1)
		return OidFunctionCall1Coll(function, DEFAULT_COLLATION_OID, value);
	if (count == 2)
		return OidFunctionCall2Coll(function, DEFAULT_COLLATION_OID, value, Int32GetDatum(-1));
	return OidFunctionCall3Coll(function, DEFAULT_COLLATION_OID, value, Int32GetDatum(-1),
								BoolGetDatum(true));
}

/* Return a row's column as a cast to text gives it, or NULL. */
static char *
column_text(const Requirement *requirement, HeapTuple row)
{
	TupleDesc columns = RelationGetDescr(requirement->table);
	int number = SPI_fnumber(columns, requirement->column);
	bool is_null;
	Datum value;
	Oid cast;

	if (number <= 0)
		ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
				errmsg("column \"%s\" of relation \"%s\" does not exist", requirement->column,
					   RelationGetRelationName(requirement->table)));
	value = SPI_getbinval(row, columns, number, &is_null);
	if (!is_null && find_coercion_pathway(TEXTOID, SPI_gettypeid(columns, number),
										  COERCION_EXPLICIT, &cast) == COERCION_PATH_FUNC)
		return TextDatumGetCString(call_cast(cast, value));
	return SPI_getvalue(row, columns, number);
}

static void
check_row(const Requirement *requirement, HeapTuple row)
{
	const char *table = RelationGetRelationName(requirement->table);
	const char *suffix = requirement->column[0] != '\0' ? column_text(requirement, row) : "";
	Bytes key;

	if (suffix == NULL)
		ereport(ERROR, errcode(ERRCODE_LEASE_LOST),
				errmsg("a write to \"%s\" needs a fence, but its column \"%s\" is null", table,
					   requirement->column));
	key = bytes_of(psprintf("%s%s", requirement->prefix, suffix));

	/* The error leaves out the column's value, which the role may have no right to read. */
	if (!key_is_fenced(requirement->ns_name, key))
		ereport(ERROR, errcode(ERRCODE_LEASE_LOST),
				errmsg("a write to \"%s\" needs a fence on lease %s%s%s", table,
					   bytes_quoted(bytes_of(requirement->prefix)),
					   requirement->column[0] != '\0' ? " || " : "", requirement->column),
				errhint("Call tenure.fence() in namespace %s first, in the same transaction.",
						bytes_quoted(bytes_of(requirement->ns_name))));
}

SQL_FUNCTION(require_fence)
{
	TriggerData *data = trigger_data(fcinfo);
	Requirement requirement = requirement_of(data);

	check_row(&requirement, data->tg_trigtuple);
	if (!TRIGGER_FIRED_FOR_ROW(data->tg_event) || !TRIGGER_FIRED_BY_UPDATE(data->tg_event))
		return PointerGetDatum(data->tg_trigtuple);
	check_row(&requirement, data->tg_newtuple);
	return PointerGetDatum(data->tg_newtuple);
}

/* A store that is loaded would never read restored rows, and would go on writing among them. */
SQL_FUNCTION(guard_journal)
{
	(void) trigger_data(fcinfo);
	if (registry_store_is_loaded())
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("cannot add rows to tenure.journal while the store is in use"),
				errhint("Drop and create the extension, and restore before anything calls it."));
	return PointerGetDatum(NULL);
}
