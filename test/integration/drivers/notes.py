"""Prints what psycopg does, for test/integration/driver_notes.pl."""

from datetime import timedelta

import psycopg

with psycopg.connect() as connection:

    def value(query, *values):
        return connection.execute(query, values).fetchone()[0]

    ttl = timedelta(minutes=10)
    token = value("SELECT tenure.acquire(%s, %s, %s)", "py", "me", ttl)
    print("token:", type(token).__name__)
    print("transaction:", connection.info.transaction_status.name)
    tokens = value("SELECT tenure.acquire_many(%s, %s, %s)", ["py", "py2"], "me", ttl)
    print("tokens:", *(type(token).__name__ for token in tokens))
    print("ids:", value("SELECT tenure.accept_add(%s, %s)", "py", [1, 2]))
    print("allowed:", repr(value("SELECT tenure.rate_limit(%s, %s, %s)", "py", 1, ttl)))

    connection.execute("CREATE TEMP TABLE written ()")
    value("SELECT tenure.release(%s, %s, %s)", "py2", "me", tokens[1])
    with psycopg.connect(autocommit=True) as rival:
        attempt = "SELECT tenure.acquire('py2', 'rival', '1s') IS NOT NULL"
        print("free before commit:", rival.execute(attempt).fetchone()[0])
        connection.commit()
        print("free after commit:", rival.execute(attempt).fetchone()[0])
