package dev.ratelimit.internal.rule;

import org.jspecify.annotations.Nullable;

/** A setting or annotation that cannot be right. It stops start-up, or a refresh. */
public final class InvalidConfigurationException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final String description;
  private final String action;

  /**
   * Reports a mistake.
   *
   * @param where the property or the annotated method
   * @param value what was written there, if anything
   * @param problem what is wrong with it
   * @param accepted the forms that are accepted
   */
  public InvalidConfigurationException(
      String where, @Nullable Object value, String problem, String accepted) {
    description = where + (value == null ? "" : " = '" + value + "'") + ": " + problem + ".";
    action = "Accepted: " + accepted + ".";
  }

  public String description() {
    return description;
  }

  public String action() {
    return action;
  }

  @Override
  public String getMessage() {
    return description + " " + action;
  }
}
