package dev.ratelimit.internal.store.overrides;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Numbered lines in a shared store. They are only ever added at the end and dropped from the start.
 * Positions count from 1. Every call blocks for a bounded time, and throws if the store fails.
 */
public interface Journal {

  /**
   * Lines that follow each other.
   *
   * @param oldest the position of the journal's first line, or 1 if it has none
   * @param lines from the position that was asked for, or from the oldest if that is later
   * @param time the store's, if it was asked for and is the one to go by
   */
  record Page(long oldest, List<String> lines, @Nullable Long time) {}

  Page read(long position, int maxLines, boolean withTime);

  /** Adds all the lines if the last one is at {@code last} (0 for none), and otherwise none. */
  boolean append(long last, List<String> lines);

  /** Drops the lines before one that exists, or at least the oldest of them. */
  void dropBefore(long position);

  void clear();
}
