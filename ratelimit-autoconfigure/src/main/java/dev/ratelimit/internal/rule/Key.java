package dev.ratelimit.internal.rule;

/**
 * Whose quota a request draws on.
 *
 * @param source where the value came from
 * @param stored the form that stores see, which is part of their format
 */
public record Key(KeySource source, String stored) {

  /** The one form for people: in events, and as the API and the actuator take it. */
  public String written() {
    return source.written(stored);
  }

  /** The written form, without what may be a secret. */
  public String masked() {
    return source.masked(stored);
  }

  /** Leaves out the value, which may be a secret. */
  @Override
  public String toString() {
    return "Key[" + source + "]";
  }
}
