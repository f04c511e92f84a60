package dev.ratelimit.replay.log;

/** Says why a line holds no request. Of the line's values it shows only a time. */
final class UnreadableLine extends Exception {
  private static final long serialVersionUID = 1;

  /** Whether the line can be read in several ways, so that only the user can say how to go on. */
  final boolean ambiguous;

  UnreadableLine(String reason) {
    this(reason, false);
  }

  private UnreadableLine(String reason, boolean ambiguous) {
    super(reason.replaceAll("\\p{Cc}", "?"), null, false, false);
    this.ambiguous = ambiguous;
  }

  static UnreadableLine ambiguous(String question) {
    return new UnreadableLine(question, true);
  }
}
