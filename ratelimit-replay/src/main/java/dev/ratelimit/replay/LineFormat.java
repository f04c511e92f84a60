package dev.ratelimit.replay;

import org.jspecify.annotations.Nullable;

/** How the lines of one file are written. */
interface LineFormat {

  /** Null if the line cannot be read. */
  @Nullable Request read(String line);

  /** Whether the line names the columns. Joined files repeat it. */
  default boolean isHeader(String line) {
    return false;
  }
}
