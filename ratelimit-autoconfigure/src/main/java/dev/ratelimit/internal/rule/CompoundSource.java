package dev.ratelimit.internal.rule;

import java.util.List;
import java.util.StringJoiner;
import java.util.stream.Collectors;

/** Several sources as one key: their values with commas between, a value's own commas escaped. */
final class CompoundSource extends KeySource {

  private final List<? extends KeySource> parts;

  CompoundSource(List<? extends KeySource> parts) {
    super(parts.stream().map(KeySource::toString).collect(Collectors.joining(",")));
    this.parts = parts;
  }

  @Override
  public String keyOf(Caller caller) {
    var key = new StringJoiner(",");
    for (KeySource part : parts) {
      key.add(escaped(part.keyOf(caller)));
    }
    return key.toString();
  }

  /** Takes the values in the rule's order, with commas between; {@code %2C} is a value's own. */
  @Override
  public String keyFor(String value) {
    String[] values = value.split(",", parts.size());
    var key = new StringJoiner(",");
    for (int i = 0; i < values.length; i++) {
      key.add(escaped(parts.get(i).keyFor(values[i].replace("%2C", ",").replace("%25", "%"))));
    }
    return key.toString();
  }

  private static String escaped(String part) {
    return part.replace("%", "%25").replace(",", "%2C");
  }

  @Override
  public boolean needsUser() {
    return parts.stream().anyMatch(KeySource::needsUser);
  }

  @Override
  public List<String> pathVariables() {
    return parts.stream().flatMap(part -> part.pathVariables().stream()).toList();
  }
}
