package dev.ratelimit.bench;

import dev.ratelimit.testsupport.SqlDatabase;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.springframework.util.StringUtils;

/**
 * What to measure, as words such as {@code who=ours store=redis keys=10000}, so that it can be
 * handed to another JVM. A later word overrides an earlier one.
 */
record Workload(String words) {

  /** How many different keys look like addresses. */
  static final int ADDRESSES = 1 << 24;

  Workload with(String more) {
    return new Workload(words + " " + more);
  }

  String get(String name, String otherwise) {
    String value = otherwise;
    for (String word : StringUtils.tokenizeToStringArray(words, " ")) {
      value = word.startsWith(name + "=") ? word.substring(name.length() + 1) : value;
    }
    return value;
  }

  int number(String name, int otherwise) {
    return Integer.parseInt(get(name, Integer.toString(otherwise)));
  }

  Stream<String> list(String name) {
    return Stream.of(StringUtils.commaDelimitedListToStringArray(get(name, "")));
  }

  boolean has(String flag) {
    return List.of(StringUtils.tokenizeToStringArray(words, " ")).contains(flag);
  }

  boolean isOurs() {
    return get("who", "ours").equals("ours");
  }

  boolean onRedis() {
    return get("store", "memory").equals("redis");
  }

  boolean onSql() {
    return get("store", "memory").equals("jdbc");
  }

  boolean isShared() {
    return onRedis() || onSql();
  }

  SqlDatabase database() {
    return SqlDatabase.valueOf(get("database", "postgresql").toUpperCase(Locale.ROOT));
  }

  int port() {
    return number("port", 0);
  }

  /** The capacity of a token bucket: one that never runs out, or in a flood one that has. */
  int burst() {
    return has("flood") ? 1 : 1_000_000_000;
  }

  /** So slow a refill that each key's state lives from one of its requests to the next. */
  int refillPerDay() {
    return has("flood") ? 1 : 30_000;
  }

  /** Repeats keys so that an even draw picks the nth in proportion to 1/n. */
  static String[] zipf(String[] keys) {
    double total = IntStream.rangeClosed(1, keys.length).mapToDouble(n -> 1.0 / n).sum();
    var draws = new String[1 << 22];
    int rank = 1;
    double shareUpToRank = 1 / total;
    for (int i = 0; i < draws.length; i++) {
      while (rank < keys.length && shareUpToRank < (i + 0.5) / draws.length) {
        shareUpToRank += 1 / total / ++rank;
      }
      draws[i] = keys[rank - 1];
    }
    return draws;
  }

  /** Keys that look like addresses, so that they serve the API and the filter alike. */
  static String key(int number) {
    return "11." + (number >> 16) + "." + (number >> 8 & 255) + "." + (number & 255);
  }
}
