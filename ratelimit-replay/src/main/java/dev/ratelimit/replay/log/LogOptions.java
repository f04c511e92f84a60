package dev.ratelimit.replay.log;

import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.TrustedProxies;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How to read the logs.
 *
 * @param fieldNames the log's name for a field, where the user gave one; empty to leave it unread
 * @param headers those that the rules ask for. No other is kept in memory
 */
public record LogOptions(
    Map<String, String> fieldNames,
    @Nullable String timeFormat,
    @Nullable ZoneId zone,
    Set<String> headers,
    TrustedProxies proxies,
    ForwardedHeader forwardedHeader) {

  public LogOptions {
    Map<String, String> given = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);
    given.putAll(fieldNames);
    fieldNames = given;
    List<String> known = Field.STANDARD.stream().map(Field::name).toList();
    for (String name : given.keySet()) {
      String lower = name.toLowerCase(Locale.ROOT);
      if (!known.contains(lower) && !lower.startsWith("header:")) {
        throw new LogException(
            "--field knows no '%s'. Accepted: %s, header:NAME"
                .formatted(name, String.join(", ", known)));
      }
    }
  }

  /** The field of the header that the filter reads behind a proxy. */
  Field forwardedField() {
    return forwardedHeader.equals(ForwardedHeader.X_FORWARDED_FOR)
        ? Field.FORWARDED_FOR
        : new Field(
            Field.FORWARDED_FOR.name(),
            Stream.concat(
                    Field.header(forwardedHeader.headerName()).usualNames().stream(),
                    Stream.of("forwardedfor"))
                .toList());
  }

  List<Field> fields() {
    return Stream.concat(
            Field.STANDARD.stream()
                .map(field -> field.equals(Field.FORWARDED_FOR) ? forwardedField() : field),
            headers.stream().map(Field::header))
        .distinct()
        .toList();
  }

  /** The names to look for, best first. */
  List<String> namesOf(Field field) {
    String given = fieldNames.get(field.name());
    if (given == null) {
      return field.usualNames();
    }
    return given.isEmpty() ? List.of() : List.of(Field.plain(given));
  }

  boolean isNamed(Field field) {
    return !fieldNames.getOrDefault(field.name(), "").isEmpty();
  }

  boolean namesTimeOrClient(String name) {
    String plain = Field.plain(name);
    return namesOf(Field.TIME).contains(plain) || namesOf(Field.CLIENT).contains(plain);
  }
}
