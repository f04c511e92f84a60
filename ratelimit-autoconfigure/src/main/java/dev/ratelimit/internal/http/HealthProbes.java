package dev.ratelimit.internal.http;

import dev.ratelimit.internal.Names;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * The paths that a platform polls. Refusing those would have it restart a healthy application.
 *
 * @param paths matched exactly
 * @param actuatorHealth Actuator's health endpoint, whose groups lie one segment below it
 */
public record HealthProbes(Set<String> paths, String actuatorHealth) {

  private static final List<String> CUSTOMARY = List.of("/health", "/healthz", "/livez", "/readyz");

  /** The customary paths, and Actuator's as the application has set them. */
  public static HealthProbes of(Environment environment) {
    Binder binder = Binder.get(environment);
    String web = "management.endpoints.web.";
    String base = binder.bind(web + "base-path", String.class).orElse("/actuator");
    String name = binder.bind(web + "path-mapping.health", String.class).orElse("health");
    Set<String> paths = new HashSet<>(CUSTOMARY);
    binder
        .bind("management.endpoint.health.group", Bindable.mapOf(String.class, String.class))
        .orElseGet(Map::of)
        .forEach(
            (property, value) -> {
              if (Names.canonical(property).endsWith("additionalpath")
                  && value.startsWith("server:")) {
                paths.add(tidy(value.substring("server:".length())));
              }
            });
    return new HealthProbes(Set.copyOf(paths), tidy(base + "/" + name));
  }

  private static String tidy(String path) {
    return "/" + String.join("/", StringUtils.tokenizeToStringArray(path, "/"));
  }

  public boolean contains(String path) {
    int end = actuatorHealth.length();
    return paths.contains(path)
        || (path.startsWith(actuatorHealth)
            && (path.length() == end || path.lastIndexOf('/') == end));
  }
}
