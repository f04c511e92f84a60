package dev.ratelimit.internal.rule;

import java.util.List;
import java.util.StringJoiner;
import java.util.function.BiFunction;
import java.util.stream.Collectors;

/** Several sources as one key: their values with commas between, a value's own commas escaped. */
final class CompoundSource extends KeySource {

  private final List<SingleSource> parts;

  CompoundSource(List<SingleSource> parts) {
    this.parts = parts;
  }

  @Override
  String keyOf(Caller caller) {
    var key = new StringJoiner(",");
    for (KeySource part : parts) {
      key.add(escaped(part.keyOf(caller)));
    }
    return key.toString();
  }

  @Override
  String keyFor(String written) {
    return withEachPart(written, KeySource::keyFor);
  }

  @Override
  String keyOfValue(String value) {
    return withEachPart(value, KeySource::keyOfValue);
  }

  @Override
  String written(String stored) {
    return withEachPart(stored, KeySource::written);
  }

  @Override
  String masked(String stored) {
    return withEachPart(stored, KeySource::masked);
  }

  private String withEachPart(String key, BiFunction<KeySource, String, String> change) {
    String[] values = key.split(",", parts.size());
    var changed = new StringJoiner(",");
    for (int i = 0; i < values.length; i++) {
      String value = values[i].replace("%2C", ",").replace("%25", "%");
      changed.add(escaped(change.apply(parts.get(i), value)));
    }
    return changed.toString();
  }

  private static String escaped(String part) {
    return part.replace("%", "%25").replace(",", "%2C");
  }

  @Override
  public List<SingleSource> parts() {
    return parts;
  }

  @Override
  public String toString() {
    return parts.stream().map(KeySource::toString).collect(Collectors.joining(","));
  }
}
