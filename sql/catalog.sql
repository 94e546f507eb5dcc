-- What \dx+, \df+ and \d tell a user: each object has a comment, and each view its columns.
\pset format unaligned
\pset tuples_only on
\pset fieldsep ': '
\pset null 'NO COMMENT'

SELECT extname, obj_description(oid, 'pg_extension') FROM pg_extension WHERE extname = 'pg_tenure';
SELECT obj_description('tenure'::regnamespace, 'pg_namespace');

-- Newer servers list a relation's row type as a member too.
SELECT o.type || ' ' || split_part(o.identity, '(', 1) COLLATE "C" AS object,
    obj_description(d.objid, d.classid::regclass::name)
FROM pg_depend AS d, pg_identify_object(d.classid, d.objid, 0) AS o
WHERE d.refobjid = (SELECT oid FROM pg_extension WHERE extname = 'pg_tenure')
    AND d.refclassid = 'pg_extension'::regclass AND d.deptype = 'e' AND o.type <> 'type'
ORDER BY 1;

SELECT tgname, obj_description(oid, 'pg_trigger') FROM pg_trigger WHERE tgrelid = 'tenure.journal'::regclass;

SELECT c.relname || '.' || a.attname, format_type(a.atttypid, NULL)
FROM pg_class AS c JOIN pg_attribute AS a ON a.attrelid = c.oid
WHERE c.relnamespace = 'tenure'::regnamespace AND c.relkind = 'v'
ORDER BY c.relname, a.attnum;

-- The first call loads the library, and with it the settings.
SELECT count(*) FROM tenure.stats;
SELECT name, short_desc FROM pg_settings WHERE name LIKE 'tenure.%' ORDER BY name COLLATE "C";
