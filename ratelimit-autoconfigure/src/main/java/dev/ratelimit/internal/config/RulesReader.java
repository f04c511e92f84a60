package dev.ratelimit.internal.config;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.RuleProperties;
import dev.ratelimit.internal.rule.RuleText;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.env.ConfigurableEnvironment;

/**
 * Gathers each rule's properties from all property sources.
 *
 * <p>Boot's binder takes a map or a list but not either, and sees the {@code login-ip} of a file
 * and the {@code LOGIN_IP} of an environment variable as different rules. So names are sorted out
 * here, and the binder gets one rule at a time.
 */
public final class RulesReader {

  private static final String PREFIX = "ratelimit.rules.";

  /** A rule's properties in one source. */
  private record Layer(String name, boolean listed, Map<String, String> properties) {}

  private final ConfigurableEnvironment environment;

  /** From the lowest source up. */
  private final List<Layer> layers = new ArrayList<>();

  private RulesReader(ConfigurableEnvironment environment) {
    this.environment = environment;
  }

  public static List<RuleText> read(ConfigurableEnvironment environment) {
    var reader = new RulesReader(environment);
    WrittenProperties.allOf(environment).forEach(reader::add);
    Map<String, List<Layer>> rules = new LinkedHashMap<>();
    for (Layer layer : reader.layers) {
      rules.computeIfAbsent(Names.canonical(layer.name()), id -> new ArrayList<>()).add(layer);
    }
    return rules.values().stream().map(reader::merge).toList();
  }

  private void add(WrittenProperties source) {
    Map<String, Layer> named = new LinkedHashMap<>();
    Map<Integer, Map<String, String>> items = new TreeMap<>();
    boolean emptyList = false;
    for (WrittenProperties.Entry entry :
        source.entries().stream().filter(WrittenProperties.Entry::isOfRules).toList()) {
      List<String> words = entry.words().subList(1, entry.words().size());
      if (words.isEmpty() && entry.value().isBlank()) {
        emptyList = true;
        continue;
      }
      int nameLength = 1;
      while (source.isEnvironment()
          && nameLength < words.size()
          && propertyOf(source, words, nameLength) == null) {
        nameLength++;
      }
      String property = propertyOf(source, words, nameLength);
      if (property == null) {
        throw unknown(entry, words);
      }
      String rule = String.join("-", words.subList(0, nameLength));
      Map<String, String> properties =
          rule.matches("\\d{1,9}")
              ? items.computeIfAbsent(Integer.valueOf(rule), index -> new LinkedHashMap<>())
              : named
                  .computeIfAbsent(
                      source.isEnvironment() ? Names.canonical(rule) : rule,
                      id -> new Layer(rule, false, new LinkedHashMap<>()))
                  .properties();
      putOnce(properties, property, entry);
    }
    List<Layer> written = new ArrayList<>(named.values());
    items.forEach((index, item) -> written.add(new Layer(nameOf(index, item), true, item)));
    checkNames(written);
    if (emptyList || !items.isEmpty()) {
      layers.removeIf(Layer::listed);
    }
    layers.addAll(written);
  }

  /** The property that the words from {@code start} on spell, in its dashed form, or null. */
  private static @Nullable String propertyOf(
      WrittenProperties source, List<String> words, int start) {
    if (start >= words.size()) {
      return null;
    }
    List<String> rest = words.subList(start, words.size());
    String last = Names.canonical(rest.get(rest.size() - 1));
    if (Names.canonical(rest.get(0)).equals("tiers")) {
      String joint = source.isEnvironment() ? "-" : ".";
      return rest.size() >= 3 && (last.equals("limit") || last.equals("burst"))
          ? "tiers[" + String.join(joint, rest.subList(1, rest.size() - 1)) + "]." + last
          : null;
    }
    boolean indexed = last.matches("\\d+");
    String spelt =
        Names.canonical(String.join("", rest.subList(0, rest.size() - (indexed ? 1 : 0))));
    return RuleProperties.names().stream()
        .filter(
            known ->
                Names.canonical(known).equals(spelt) && (!indexed || RuleProperties.isList(known)))
        .findFirst()
        .map(known -> indexed ? known + "[" + last + "]" : known)
        .orElse(null);
  }

  private static InvalidConfigurationException unknown(
      WrittenProperties.Entry entry, List<String> words) {
    String word = words.size() < 2 ? "" : Names.canonical(words.get(1));
    String accepted =
        RuleProperties.names().stream()
            .filter(known -> Names.canonical(known).equals(word))
            .findFirst()
            .map(RuleProperties::accepted)
            .orElse(PREFIX + "NAME. followed by " + String.join(", ", RuleProperties.names()));
    return new InvalidConfigurationException(
        entry.name(), entry.value(), "there is no such property", accepted);
  }

  private static void putOnce(
      Map<String, String> properties, String property, WrittenProperties.Entry entry) {
    String list = listOf(property);
    for (String other : properties.keySet()) {
      if (other.equalsIgnoreCase(property)
          || other.equals(list)
          || listOf(other).equals(property)) {
        throw new InvalidConfigurationException(
            entry.name(),
            entry.value(),
            "the same source also sets it to '" + properties.get(other) + "'",
            "each property once, in one spelling");
      }
    }
    properties.put(property, entry.value());
  }

  private String nameOf(int index, Map<String, String> item) {
    String where = "ratelimit.rules[" + index + "].name";
    String name = item.remove("name");
    if (name == null || name.isBlank()) {
      throw new InvalidConfigurationException(
          where,
          null,
          "missing (a list replaces a lower one whole)",
          "a name on every rule of a list; to change one property, ratelimit.rules.NAME.PROPERTY");
    }
    return resolved(where, name).strip();
  }

  private static void checkNames(List<Layer> ofOneSource) {
    Set<String> seen = new HashSet<>();
    for (Layer rule : ofOneSource) {
      String id = Names.canonical(rule.name());
      String ownName = rule.properties().getOrDefault("name", rule.name());
      if (!seen.add(id) || !Names.canonical(ownName).equals(id)) {
        throw new InvalidConfigurationException(
            PREFIX + rule.name() + ".name",
            ownName,
            "two rules have this name, or one rule has two",
            "one name for each rule, differing in more than case and punctuation");
      }
    }
  }

  /**
   * A higher source wins for each property, a list counting as one. Names keep the spelling of the
   * lowest source.
   */
  private RuleText merge(List<Layer> ofOneRule) {
    Map<String, String> merged = new LinkedHashMap<>();
    for (Layer layer : ofOneRule) {
      Set<String> replaced =
          layer.properties().keySet().stream().map(RulesReader::listOf).collect(Collectors.toSet());
      Set<String> lower = new LinkedHashSet<>(merged.keySet());
      merged.keySet().removeIf(property -> replaced.contains(listOf(property)));
      layer.properties().forEach((property, value) -> merged.put(spelt(property, lower), value));
    }
    String name = ofOneRule.get(0).name();
    String origin = PREFIX + name + ".";
    // Last, so that a placeholder in a value that is overridden needs no value.
    merged.replaceAll((property, value) -> resolved(origin + property, value));
    return new RuleText(name, origin, merged);
  }

  /** A tier's property, under the name that a lower source gives the tier. */
  private static String spelt(String property, Set<String> lower) {
    if (!isOfTier(property) || lower.contains(property)) {
      return property;
    }
    String tier = tierOf(property);
    return lower.stream()
            .filter(RulesReader::isOfTier)
            .map(RulesReader::tierOf)
            .filter(known -> Names.canonical(known).equals(Names.canonical(tier)))
            .findFirst()
            .orElse(tier)
        + property.substring(tier.length());
  }

  private static boolean isOfTier(String property) {
    return property.startsWith("tiers[");
  }

  private static String tierOf(String property) {
    return property.substring(0, property.lastIndexOf('.'));
  }

  /** The list that a property is an item of, or else the property itself. */
  private static String listOf(String property) {
    return property.replaceFirst("\\[\\d+]$", "");
  }

  /** Left as it is, "/${base}/**" would be a valid pattern that matches nothing. */
  private String resolved(String where, String value) {
    try {
      return environment.resolveRequiredPlaceholders(value);
    } catch (IllegalArgumentException e) {
      throw new InvalidConfigurationException(
          where,
          value,
          "a placeholder has no value",
          "${NAME} where that property or variable is set, or ${NAME:DEFAULT}");
    }
  }
}
