package dev.ratelimit.replay.log;

import org.jspecify.annotations.Nullable;

/** One way to write the lines of a log. */
interface LineFormat {

  /** For the report. */
  String title();

  /** Whether the file names its fields, so that the report should say which were read. */
  default boolean hasOwnNames() {
    return true;
  }

  /** Null if the text is not in this format. */
  @Nullable Line split(String text);
}
