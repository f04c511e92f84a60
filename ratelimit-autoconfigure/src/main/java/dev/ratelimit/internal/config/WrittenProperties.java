package dev.ratelimit.internal.config;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StringUtils;

/**
 * What one property source says under {@code ratelimit}.
 *
 * @param isEnvironment whether these are environment variables, whose names fall apart at every "_"
 * @param entries the properties, with placeholders unresolved
 */
record WrittenProperties(boolean isEnvironment, List<Entry> entries) {

  /**
   * One property.
   *
   * @param name its name as it was written
   * @param words the parts of its name after the prefix
   * @param value its value
   */
  record Entry(String name, List<String> words, String value) {

    boolean isOfRules() {
      return Names.canonical(words.get(0)).equals("rules");
    }
  }

  static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("ratelimit");

  private static final Pattern WORD = Pattern.compile("(?<=\\[)[^]]+|[^.\\[\\]]+");

  /** All sources, from the lowest to the highest. */
  static List<WrittenProperties> allOf(ConfigurableEnvironment environment) {
    List<WrittenProperties> sources = new ArrayList<>();
    for (ConfigurationPropertySource source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names) {
        if (source.getUnderlyingSource() instanceof SystemEnvironmentPropertySource) {
          sources.add(0, ofVariables(names));
        } else if (source.getUnderlyingSource() instanceof EnumerablePropertySource<?> raw) {
          sources.add(0, ofProperties(raw));
        }
      }
    }
    return sources;
  }

  private static WrittenProperties ofVariables(IterableConfigurationPropertySource source) {
    List<Entry> entries = new ArrayList<>();
    for (ConfigurationPropertyName name : source.filter(PREFIX::isAncestorOf)) {
      List<String> words =
          IntStream.range(1, name.getNumberOfElements())
              .mapToObj(i -> name.getElement(i, ConfigurationPropertyName.Form.ORIGINAL))
              .toList();
      ConfigurationProperty property = source.getConfigurationProperty(name);
      String variable = ("ratelimit_" + String.join("_", words)).toUpperCase(Locale.ROOT);
      entries.add(new Entry(variable, words, text(property == null ? null : property.getValue())));
    }
    return new WrittenProperties(true, entries);
  }

  /** By raw name, since Boot's own would turn the tier "ann@example.org" into "annexample". */
  private static WrittenProperties ofProperties(EnumerablePropertySource<?> source) {
    List<Entry> entries = new ArrayList<>();
    for (String name : source.getPropertyNames()) {
      ConfigurationPropertyName relaxed = ConfigurationPropertyName.adapt(name, '.');
      if (PREFIX.equals(relaxed) && !text(source.getProperty(name)).isBlank()) {
        throw new InvalidConfigurationException(
            name,
            source.getProperty(name),
            "this is a section",
            "properties under it, such as ratelimit.enabled");
      }
      if (PREFIX.isAncestorOf(relaxed)) {
        List<String> words = WORD.matcher(name).results().skip(1).map(MatchResult::group).toList();
        entries.add(new Entry(name, words, text(source.getProperty(name))));
      }
    }
    return new WrittenProperties(false, entries);
  }

  static String text(@Nullable Object value) {
    if (value instanceof Collection<?> items) {
      return StringUtils.collectionToCommaDelimitedString(items);
    }
    return value == null || value.equals(Map.of()) ? "" : value.toString();
  }
}
