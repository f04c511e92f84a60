package dev.ratelimit.internal.rule;

/** The built-in stores. */
public enum StoreType {
  /** This instance's memory. */
  MEMORY,
  /** The application's Redis, shared by all instances. */
  REDIS
}
