package dev.ratelimit.internal.store.jdbc;

/** The database cannot hold the limits, and waiting will not change that. */
public final class UnusableDatabaseException extends RuntimeException {

  private static final long serialVersionUID = 1;

  private final String problem;
  private final String accepted;

  UnusableDatabaseException(String problem, String accepted) {
    this.problem = problem;
    this.accepted = accepted;
  }

  public String problem() {
    return problem;
  }

  /** What would work instead. */
  public String accepted() {
    return accepted;
  }

  @Override
  public String getMessage() {
    return problem + ". Accepted: " + accepted;
  }
}
