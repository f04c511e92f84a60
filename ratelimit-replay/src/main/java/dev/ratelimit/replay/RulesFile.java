package dev.ratelimit.replay;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import org.apache.commons.io.FilenameUtils;
import org.springframework.boot.context.config.ConfigDataEnvironmentPostProcessor;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.EnumerablePropertySource;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.env.PropertySource;
import org.springframework.core.env.StandardEnvironment;

/** An application's configuration, loaded as Boot loads it: profiles, imports and placeholders. */
record RulesFile(ConfigurableEnvironment environment) {

  private static final Pattern BEAN = Pattern.compile("(?i:bean):\\s*([^\\s,]+)|@(\\w+)");

  static RulesFile load(Path file, List<String> profiles, Map<String, String> overrides) {
    if (!Files.isRegularFile(file)) {
      throw new ReplayException("There is no rules file " + file);
    }
    Map<String, Object> given = new LinkedHashMap<>(overrides);
    given.put("spring.config.location", location(file));
    if (!profiles.isEmpty()) {
      given.put("spring.profiles.active", String.join(",", profiles));
    }
    var environment = new StandardEnvironment();
    environment.getPropertySources().addFirst(new MapPropertySource("command line", given));
    try {
      ConfigDataEnvironmentPostProcessor.applyTo(environment);
    } catch (RuntimeException e) {
      throw new ReplayException("Cannot read " + file + ": " + e.getMessage());
    }
    return new RulesFile(environment);
  }

  /** Boot knows an extension only in lower case, and takes a hint in brackets for any other. */
  private static String location(Path file) {
    String extension = FilenameUtils.getExtension(file.toString());
    String lower = extension.toLowerCase(Locale.ROOT);
    return "file:" + file.toAbsolutePath() + (lower.equals(extension) ? "" : "[." + lower + "]");
  }

  /** The names of the application's beans that keys, tiers and expressions refer to. */
  Set<String> beanNames() {
    Set<String> names = new TreeSet<>();
    for (PropertySource<?> source : environment.getPropertySources()) {
      if (source instanceof EnumerablePropertySource<?> listed) {
        for (String property : listed.getPropertyNames()) {
          if (property.matches("(?i)ratelimit[._].*")) {
            BEAN.matcher(environment.resolvePlaceholders("" + listed.getProperty(property)))
                .results()
                .forEach(
                    found -> names.add(Objects.requireNonNullElse(found.group(1), found.group(2))));
          }
        }
      }
    }
    return names;
  }

  /** A path that the application is served under, with no slash at its end. */
  String prefix(String property) {
    return Binder.get(environment).bind(property, String.class).orElse("").replaceFirst("/$", "");
  }
}
