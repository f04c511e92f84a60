CREATE TABLE IF NOT EXISTS ratelimit_usage (
  id         varchar(27) COLLATE "C" PRIMARY KEY,
  expires_at bigint NOT NULL,
  state      bytea  NOT NULL
) WITH (fillfactor = 70);
