CREATE TABLE IF NOT EXISTS ratelimit_usage (
  id         CHAR(27) CHARACTER SET ascii COLLATE ascii_bin PRIMARY KEY,
  expires_at BIGINT   NOT NULL,
  state      LONGBLOB NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS ratelimit_usage_overrides (
  application CHAR(7)  CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  seq         BIGINT   NOT NULL,
  entry       CHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
  PRIMARY KEY (application, seq)
) ENGINE = InnoDB;
