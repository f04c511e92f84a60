package dev.ratelimit.internal.rule;

/** The built-in stores. */
public enum StoreType {
  /** This instance's memory. */
  MEMORY("", ""),
  /** The application's Redis, shared by all instances. */
  REDIS("RedisConnectionFactory", "spring-boot-starter-data-redis"),
  /** The application's PostgreSQL, MySQL or MariaDB, shared by all instances. */
  JDBC("DataSource", "spring-boot-starter-jdbc");

  private final String client;
  private final String starter;

  StoreType(String client, String starter) {
    this.client = client;
    this.starter = starter;
  }

  /** The type of the bean through which the store is reached. */
  public String client() {
    return client;
  }

  /** The dependency that brings that bean. */
  public String starter() {
    return starter;
  }
}
