CREATE TABLE IF NOT EXISTS ratelimit_usage (
  id         CHAR(27) CHARACTER SET ascii COLLATE ascii_bin PRIMARY KEY,
  expires_at BIGINT   NOT NULL,
  state      LONGBLOB NOT NULL
) ENGINE = InnoDB;
