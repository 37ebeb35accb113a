import pytest

from tests.support import mariadb, postgres


@pytest.fixture(scope="package")
def postgres_server():
    with postgres.postgres() as running:
        yield running


@pytest.fixture
def pg(postgres_server, monkeypatch):
    """PostgreSQL, emptied."""
    monkeypatch.setenv("PGPASSWORD", postgres.PASSWORD)
    postgres_server.execute("""SET client_min_messages = warning; DROP SCHEMA IF EXISTS public, clean CASCADE;
        CREATE SCHEMA public; CREATE SCHEMA clean""")
    return postgres_server


@pytest.fixture(scope="package")
def mariadb_server():
    with mariadb.mariadb() as running:
        yield running


@pytest.fixture
def maria(mariadb_server, monkeypatch):
    """MariaDB, emptied."""
    monkeypatch.setenv("MYSQL_PWD", mariadb.PASSWORD)
    mariadb_server.execute(
        "DROP DATABASE IF EXISTS other; DROP DATABASE shop; CREATE DATABASE shop CHARACTER SET utf8mb4"
    )
    return mariadb_server
