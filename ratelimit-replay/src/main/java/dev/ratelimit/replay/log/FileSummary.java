package dev.ratelimit.replay.log;

import java.util.List;
import java.util.Map;

/**
 * How the reading of one file went.
 *
 * @param format its format, and which of its fields were read as what
 * @param firstUnreadable reasons by line number, and not the lines, which may hold secrets
 */
public record FileSummary(
    String file,
    String format,
    long unreadable,
    Map<Long, String> firstUnreadable,
    List<String> assumptions) {}
