package dev.ratelimit.replay.log;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Where each field stands in the lines that have the same names. */
final class Layout {

  private static final Pattern TIME_OF_DAY = Pattern.compile("\\d\\d?:\\d\\d.*");
  private static final int NAMES_SHOWN = 40;

  private final Map<Field, Integer> places = new LinkedHashMap<>();
  private final List<String> names;
  private final List<String> plainNames;
  private final LogOptions options;

  /** Takes the best name for each field. The line's values tell a time from a duration. */
  Layout(Line line, LogOptions options, Times times) throws UnreadableLine {
    this.options = options;
    names = line.names();
    plainNames = names.stream().map(Field::plain).toList();
    for (Field field : options.fields()) {
      List<Integer> found = candidates(field);
      if (!found.isEmpty()) {
        places.put(field, found.get(0));
      }
    }
    if (!has(Field.CLIENT) && !has(Field.FORWARDED_FOR) && has(Field.USER)) {
      places.put(Field.CLIENT, candidates(Field.USER).get(0));
    }
    require(Field.TIME);
    if (!has(Field.FORWARDED_FOR)) {
      require(Field.CLIENT);
    }
    if (options.isNamed(Field.PATH) && !options.isNamed(Field.REQUEST)) {
      places.remove(Field.REQUEST);
    } else if (has(Field.REQUEST)) {
      places.remove(Field.PATH);
    }
    if (!hasPaths()) {
      places
          .keySet()
          .retainAll(
              Set.of(Field.TIME, Field.DATE, Field.CLIENT, Field.FORWARDED_FOR, Field.STATUS));
    }
    chooseTime(line, times);
    requireOneMeaning();
  }

  private List<Integer> candidates(Field field) {
    return options.namesOf(field).stream()
        .flatMap(
            name ->
                IntStream.range(0, names.size())
                    .filter(i -> plainNames.get(i).equals(name))
                    .boxed())
        .toList();
  }

  private void require(Field field) throws UnreadableLine {
    if (!has(field)) {
      throw new UnreadableLine("no field is known as the " + field.name() + ". " + advice(field));
    }
  }

  private String advice(Field field) {
    return "Add --field %s=NAME, with one of: %s"
        .formatted(
            field.name(),
            names.stream()
                .filter(name -> !name.isEmpty() && names.indexOf(name) == names.lastIndexOf(name))
                .limit(NAMES_SHOWN)
                .collect(Collectors.joining(", ")));
  }

  private void chooseTime(Line line, Times times) throws UnreadableLine {
    Integer date = places.remove(Field.DATE);
    for (int place : candidates(Field.TIME)) {
      String value = Objects.requireNonNullElse(line.value(place), "");
      if (date != null && TIME_OF_DAY.matcher(value).matches()) {
        places.put(Field.TIME, place);
        places.put(Field.DATE, date);
        return;
      }
      if (isDate(value, times)) {
        places.put(Field.TIME, place);
        return;
      }
    }
    String time = Objects.requireNonNullElse(value(line, Field.TIME), "");
    times.requireKnownUnit(time);
    if (!Times.isSmallNumber(time) || options.isNamed(Field.TIME)) {
      return;
    }
    for (int place = 0; place < names.size(); place++) {
      String value = Objects.requireNonNullElse(line.value(place), "");
      boolean rival = isDate(value, times) || candidates(Field.TIME).contains(place);
      if (rival && !places.containsValue(place)) {
        throw UnreadableLine.ambiguous(
            "the time may be in '%s' or in '%s'. %s"
                .formatted(nameOf(Field.TIME), names.get(place), advice(Field.TIME)));
      }
    }
  }

  private static boolean isDate(String value, Times times) {
    return !Times.isSmallNumber(value) && times.millis(value) >= 0;
  }

  private void requireOneMeaning() throws UnreadableLine {
    for (Field field : List.of(Field.CLIENT, options.forwardedField())) {
      List<Integer> found = candidates(field);
      // In a request the client is an address. In a bare table it may as well be an account.
      boolean anyRivals = field.equals(Field.CLIENT) && !hasPaths();
      if (found.size() > 1
          && (anyRivals || names.get(found.get(0)).equals(names.get(found.get(1))))) {
        throw UnreadableLine.ambiguous(
            "two fields may be the " + field.name() + ". " + advice(field));
      }
    }
  }

  boolean has(Field field) {
    return places.containsKey(field);
  }

  boolean hasPaths() {
    return has(Field.REQUEST) || has(Field.PATH);
  }

  @Nullable String value(Line line, Field field) {
    Integer place = places.get(field);
    return place == null ? null : line.value(place);
  }

  /** The log's own name for it. */
  String nameOf(Field field) {
    Integer place = places.get(field);
    return place == null ? field.name() : names.get(place);
  }

  Set<Field> fields() {
    return places.keySet();
  }
}
