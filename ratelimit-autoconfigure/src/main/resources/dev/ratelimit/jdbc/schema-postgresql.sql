CREATE TABLE IF NOT EXISTS ratelimit_usage (
  id         varchar(27) COLLATE "C" PRIMARY KEY,
  expires_at bigint NOT NULL,
  state      bytea  NOT NULL
) WITH (fillfactor = 70);

CREATE TABLE IF NOT EXISTS ratelimit_usage_overrides (
  application varchar(7) COLLATE "C" NOT NULL,
  seq         bigint      NOT NULL,
  entry       varchar(64) NOT NULL,
  PRIMARY KEY (application, seq)
);
