package dev.ratelimit.internal.store.jdbc;

import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;

/** A statement with the values to bind to it. */
record Sql(String text, List<?> values) {

  static Sql of(String text, Object... values) {
    return new Sql(text, List.of(values));
  }

  boolean mayGiveRows() {
    return text.contains("SELECT");
  }

  /** The statements as one text, between a prefix and a suffix. */
  static Sql joined(String prefix, List<Sql> statements, String suffix) {
    var text = new StringJoiner("; ", prefix, suffix);
    List<Object> values = new ArrayList<>();
    for (Sql statement : statements) {
      text.add(statement.text);
      values.addAll(statement.values);
    }
    return new Sql(text.toString(), values);
  }
}
