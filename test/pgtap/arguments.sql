-- Every limit of every parameter of every function. A refused call must change nothing.
\i test/pgtap/setup.psql

CREATE PROCEDURE start_over() LANGUAGE sql AS $$
    SELECT tenure.reset();
    SELECT populate();
$$;

CREATE FUNCTION changes_store(statement text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    before text := snapshot();
BEGIN
    EXECUTE statement;
    RETURN snapshot() IS DISTINCT FROM before;
END
$$;

CREATE VIEW callable AS
SELECT routine, routine ~ '^(fence|key_get.*|key_scan|.*inspect)$' AS reads FROM namespaced;

-- So the refusals below are of calls that would otherwise have had an effect.
SELECT 'CALL start_over()', format(
    'SELECT is(changes_store(call_of(%L)), %L, %L)', routine, NOT reads,
    routine || CASE WHEN reads THEN ' changes nothing' ELSE ' changes the store' END)
FROM callable \gexec

CALL start_over();

-- A rule applies wherever "routine.parameter" matches its pattern.
CREATE TABLE rules (pattern text, expression text, code text);
INSERT INTO rules VALUES
('^(?!.*\.(max_count|max_holders)$|(renew|transfer|release)\.token|key_delete\.expected)', 'NULL', '22004'),
('\.(key|cache|lease|.*owner)$', $$''$$, '22023'),
('\.(key|cache|lease|prefix)$', $$repeat('k', 1025)$$, '54000'),
('\.(key|cache|lease|prefix)$', $$repeat(U&'\00E9', 513)$$, '54000'),
('owner$', $$repeat('o', 257)$$, '54000'),
('\.(value|expected)$', $$repeat('v', 1048577)$$, '54000'),
('\.(keys|new_values|ids|candidates)$', $$'{1,NULL}'$$, '22004'),
('\.(keys|new_values|ids|candidates)$', $$'{{1},{2}}'$$, '22023'),
('\.(keys|new_values)$', $$array_fill('k'::text, '{1000001}')$$, '54000'),
('\.(ids|candidates)$', $$array_fill(1::bigint, '{1000001}')$$, '54000'),
('\.keys$', $$ARRAY['k', '']$$, '22023'),
('\.keys$', $$ARRAY['free', repeat('k', 1025)]$$, '54000'),
('^acquire_all\.keys$', 'ARRAY(SELECT generate_series(1, 1001))', '54000'),
('\.new_values$', $$ARRAY['v', repeat('v', 1048577)]$$, '54000'),
('\.new_values$', $$'{one}'$$, '22023'),
('\.new_values$', $$'{one,two,three}'$$, '22023'),
('\.(ttl|per)$', $$'0'$$, '22023'),
('\.(ttl|per)$', $$'999 microseconds'$$, '22023'),
('\.(ttl|per|wait|hold_at_least)$', $$'-1 microsecond'$$, '22023'),
('\.(ttl|per|wait|hold_at_least)$', $$'1 month -30 days 1 hour'$$, '22023'),
('\.(ttl|per|wait|hold_at_least)$', $$'366 days 1 microsecond'$$, '22023'),
('\.(ttl|per|wait|hold_at_least)$', $$'213503983 days'$$, '22023'),
('^(acquire|renew|transfer).*\.ttl$|\.hold_at_least$', $$'24 hours 1 microsecond'$$, '22023'),
('\.(max_holders|max_calls|cost)$', '0', '22023'),
('\.(max_holders|max_calls|cost|max_count)$', '-1', '22023'),
('\.cost$', '11', '22023'),
('\.namespace$', $$'missing'$$, '42704'),
('\.namespace$', $$'DEFAULT'$$, '42704'),
('\.namespace$', $$repeat('default', 100)$$, '42704'),
('\.(key|cache|lease|prefix)$(?<!^fence\.key)', $$repeat('k', 1024)$$, '00000'),
('owner$', $$repeat('o', 256)$$, '00000'),
('\.(value|expected)$', $$''$$, '00000'),
('\.(value|expected)$', $$repeat('v', 1048576)$$, '00000'),
('\.(ttl|per)$', $$'1ms'$$, '00000'),
('^(acquire|renew|transfer).*\.ttl$|\.hold_at_least$', $$'1 day'$$, '00000'),
('^(key_|accept_|rate_).*\.(ttl|per)$', $$'366 days'$$, '00000'),
('\.(max_holders|max_calls|max_count)$', '9223372036854775807', '00000'),
('\.(max_count|max_holders)$|(renew|transfer|release)\.token|key_delete\.expected', 'NULL', '00000');

CREATE VIEW cases AS
SELECT code, format(
    'SELECT is(outcome(call_of(%L, %L)), %L, %L)', routine, jsonb_build_object(name, expression), code,
    format('%s(%s => %s) gives %s', routine, name, expression, code)) AS test
FROM parameters JOIN namespaced USING (routine) JOIN rules ON routine || '.' || name ~ pattern;

SELECT is_empty(
    $$SELECT * FROM rules WHERE NOT EXISTS (SELECT FROM parameters WHERE routine || '.' || name ~ pattern)$$,
    'each rule applies somewhere'
);
SELECT test FROM cases WHERE code <> '00000' \gexec
SELECT 'CALL start_over()', test FROM cases WHERE code = '00000' \gexec

-- Read-only transactions

-- The exception rolls the setting back, so that pgTAP can record the result.
CREATE FUNCTION read_only_outcome(statement text) RETURNS text LANGUAGE plpgsql AS $$
BEGIN
    SET TRANSACTION READ ONLY;
    RAISE USING MESSAGE = outcome(statement);
EXCEPTION WHEN raise_exception THEN
    RETURN SQLERRM;
END
$$;

CALL start_over();
SELECT is(
    read_only_outcome(call_of(routine)), CASE WHEN reads THEN '00000' ELSE '25006' END,
    routine || ' in a read-only transaction'
) FROM callable;
SELECT is(read_only_outcome(statement), '25006', statement || ' in a read-only transaction')
FROM unnest(ARRAY[
    $$SELECT tenure.fence('k', token, true) FROM tenure.inspect('k')$$,
    $$SELECT tenure.create_namespace('spare')$$,
    $$SELECT tenure.alter_namespace('default', max_ttl => '1h')$$,
    $$SELECT tenure.drop_namespace('default')$$,
    'SELECT tenure.reset()', 'SELECT tenure.reset_stats()', 'SELECT tenure.flush_expired()'
]) AS statement;
SELECT is(read_only_outcome('TABLE tenure.' || viewname), '00000', viewname || ' can be read there')
FROM pg_views WHERE schemaname = 'tenure';

SELECT * FROM finish();
