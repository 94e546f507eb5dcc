# Between its check and the moment when it is visible, a fenced commit keeps its key.
#
# The server drops an ON COMMIT DROP table after the check, and needs pg_seclabel for that. So the
# gate's lock holds the commit there. The tester cannot see a wait for a lease: a step marked (*)
# must be followed by the one that ends its wait, which first makes sure that the wait has begun.

setup
{
	CREATE TABLE term AS SELECT tenure.acquire('pinned', 'a', '1h') AS token;
	CREATE TABLE ledger (entry text);
	CREATE VIEW writes AS SELECT count(*) AS writes FROM ledger;
	CREATE VIEW sessions AS
	SELECT pid, split_part(application_name, '/', 3) AS name, wait_event_type
	FROM pg_stat_activity WHERE datname = current_database();
	CREATE PROCEDURE await(who text, wait_type text) LANGUAGE plpgsql AS $$
	BEGIN
		FOR attempt IN 1..6000 LOOP
			PERFORM pg_stat_clear_snapshot(), pg_sleep(0.01);
			IF EXISTS (SELECT FROM sessions WHERE name = who AND wait_event_type = wait_type) THEN
				RETURN;
			END IF;
		END LOOP;
		RAISE '% does not wait for %', who, wait_type;
	END
	$$;
}

teardown
{
	DROP VIEW writes, sessions;
	DROP TABLE term, ledger;
	DROP PROCEDURE await;
	DO $$BEGIN PERFORM tenure.force_release('pinned'); END$$;
}

session holder
setup { BEGIN; CREATE TEMPORARY TABLE brake () ON COMMIT DROP; }
step fence { INSERT INTO ledger SELECT 'a' FROM term WHERE tenure.fence('pinned', token); }
step commit { COMMIT; }

session gate
setup { BEGIN; LOCK TABLE pg_seclabel IN SHARE MODE; }
step open { COMMIT; }
step admit { CALL await('rival', 'Extension'); COMMIT; }
step cancel
{
	CALL await('rival', 'Extension');
	SELECT pg_cancel_backend(pid) FROM sessions WHERE name = 'holder';
	CALL await('holder', 'Client');
}

session rival
step expire { DO $$BEGIN PERFORM tenure.renew('pinned', 'a', '1ms'), pg_sleep(0.002); END$$; }
step flush { DO $$BEGIN PERFORM tenure.flush_expired(); END$$; }
step take { SELECT tenure.acquire('pinned', 'b', '1h') > token AS taken FROM term; }
step share { SELECT tenure.acquire_shared('pinned', 'b', '1h') > token AS taken FROM term; }
step fence_too { SELECT tenure.fence('pinned', token) FROM term; }
step wait { SELECT tenure.acquire('pinned', 'b', '1h', '1h') > token AS taken FROM term; TABLE writes; }
step transfer { SELECT tenure.transfer('pinned', 'a', 'b', '1h') > token AS moved FROM term; TABLE writes; }
step release { SELECT tenure.release('pinned', 'a'); TABLE writes; }
step force { SELECT tenure.force_release('pinned'); TABLE writes; }
step reset { SELECT tenure.reset(); TABLE writes; }
teardown { SELECT (SELECT owner FROM tenure.inspect('pinned')) AS holder, writes FROM writes; }

# Neither the deadline nor cleanup frees the key. Others may fence it too, until the deadline.
permutation fence commit fence_too expire flush take share fence_too open take

# Each of these returns after the commit, and sees its write.
permutation fence commit expire wait(*) admit
permutation fence commit transfer(*) admit
permutation fence commit release(*) admit
permutation fence commit force(*) admit
permutation fence commit reset(*) admit

# A commit that fails after its check lets go as well.
permutation fence commit transfer(*) cancel open
