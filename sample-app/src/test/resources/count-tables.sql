CREATE TABLE before_migration AS SELECT count(*) AS tables FROM pg_tables WHERE tablename LIKE 'ratelimit%';
