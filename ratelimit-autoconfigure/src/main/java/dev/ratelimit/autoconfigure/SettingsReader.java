package dev.ratelimit.autoconfigure;

import dev.ratelimit.rule.AddressRange;
import dev.ratelimit.rule.InvalidConfigurationException;
import dev.ratelimit.web.HeaderStyle;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.AbstractBindHandler;
import org.springframework.boot.context.properties.bind.BindContext;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.source.ConfigurationProperty;
import org.springframework.boot.context.properties.source.ConfigurationPropertyName;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.context.properties.source.IterableConfigurationPropertySource;
import org.springframework.core.env.ConfigurableEnvironment;

/** Binds and checks the settings other than the rules, which are {@link RulesReader}'s. */
final class SettingsReader {

  private static final ConfigurationPropertyName PREFIX = ConfigurationPropertyName.of("ratelimit");

  private static final Map<String, String> ACCEPTED =
      new TreeMap<>(
          Map.ofEntries(
              Map.entry("enabled", "true or false"),
              Map.entry("store", "memory or redis"),
              Map.entry("algorithm", "a built-in algorithm or the name of an Algorithm bean"),
              Map.entry("failure-policy", "open, closed or local"),
              Map.entry("client-id-header", "the name of a header"),
              Map.entry("trusted-proxies", "addresses and CIDR ranges"),
              Map.entry("forwarded-header", "X-Forwarded-For or Forwarded"),
              Map.entry("ipv6-prefix", "a whole number from 1 to 128"),
              Map.entry("exempt", "addresses and CIDR ranges"),
              Map.entry("headers", "any of x-ratelimit and ietf; or none"),
              Map.entry("max-waiting", "a whole number of 0 or more"),
              Map.entry("memory.max-keys", "a whole number of 1 or more"),
              Map.entry("redis.timeout", "10ms to 1m, with its unit, such as 250ms"),
              Map.entry("redis.key-prefix", "text without spaces or any of { } * ? [ ] \\"),
              Map.entry("redis.local-refusals", "true or false")));

  private SettingsReader() {}

  static RateLimitProperties read(ConfigurableEnvironment environment) {
    rejectUnknown(environment);
    RateLimitProperties settings = bind(environment);
    Long maxKeys = settings.memory().maxKeys();
    Duration timeout = settings.redis().timeout();
    String prefix = settings.redis().keyPrefix();
    Set<HeaderStyle> headers = settings.headers();
    Integer maxWaiting = settings.maxWaiting();
    int ipv6 = settings.ipv6Prefix();
    require(ipv6 >= 1 && ipv6 <= 128, "ipv6-prefix", ipv6);
    require(maxWaiting == null || maxWaiting >= 0, "max-waiting", maxWaiting);
    require(maxKeys == null || maxKeys >= 1, "memory.max-keys", maxKeys);
    require(timeout.toMillis() >= 10 && timeout.toMillis() <= 60_000, "redis.timeout", timeout);
    require(prefix == null || prefix.matches("[^\\s{}*?\\[\\]\\\\]+"), "redis.key-prefix", prefix);
    require(headers.size() <= 1 || !headers.contains(HeaderStyle.NONE), "headers", headers);
    require(
        settings.clientIdHeader().matches("[\\w.-]+"),
        "client-id-header",
        settings.clientIdHeader());
    AddressRange.parseAll("ratelimit.trusted-proxies", settings.trustedProxies());
    return settings;
  }

  private static RateLimitProperties bind(ConfigurableEnvironment environment) {
    var skipRules =
        new AbstractBindHandler() {
          @Override
          public <T> @Nullable Bindable<T> onStart(
              ConfigurationPropertyName name, Bindable<T> target, BindContext context) {
            return name.equals(RulesReader.RULES) ? null : target;
          }
        };
    try {
      return Binder.get(environment)
          .bindOrCreate(PREFIX, Bindable.of(RateLimitProperties.class), skipRules);
    } catch (BindException e) {
      ConfigurationProperty written = e.getProperty();
      String property = e.getName().toString().replaceAll("^ratelimit\\.|\\[.*", "");
      throw mistake(property, written == null ? null : written.getValue(), "cannot be read");
    }
  }

  /** Not in environment variables, where Kubernetes puts its own for a service named ratelimit. */
  private static void rejectUnknown(ConfigurableEnvironment environment) {
    for (var source : ConfigurationPropertySources.get(environment)) {
      if (source instanceof IterableConfigurationPropertySource names
          && !RulesReader.isEnvironment(source)) {
        for (ConfigurationPropertyName name : names.filter(PREFIX::isAncestorOf)) {
          if (!isKnown(name)) {
            throw new InvalidConfigurationException(
                name.toString(),
                RulesReader.valueOf(source, name),
                "there is no such property",
                "under ratelimit, rules, " + String.join(", ", ACCEPTED.keySet()));
          }
        }
      }
    }
  }

  private static boolean isKnown(ConfigurationPropertyName name) {
    ConfigurationPropertyName plain = name.isLastElementIndexed() ? name.getParent() : name;
    return RulesReader.RULES.equals(name.chop(2))
        || ACCEPTED.keySet().stream().anyMatch(known -> PREFIX.append(known).equals(plain));
  }

  private static void require(boolean condition, String property, @Nullable Object value) {
    if (!condition) {
      throw mistake(property, value, "not a possible value");
    }
  }

  private static InvalidConfigurationException mistake(
      String property, @Nullable Object value, String problem) {
    return new InvalidConfigurationException(
        "ratelimit." + property,
        value,
        problem,
        ACCEPTED.getOrDefault(property, "see the property reference"));
  }
}
