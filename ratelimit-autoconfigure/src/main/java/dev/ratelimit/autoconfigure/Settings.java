package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.Names;
import dev.ratelimit.internal.config.RateLimitProperties;
import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.HealthProbes;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.rule.AddressRange;
import dev.ratelimit.internal.rule.Addresses;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;
import org.springframework.util.unit.DataSize;

/** The limiter's settings, with the defaults that follow from the rest of the application. */
record Settings(RateLimitProperties properties, Environment environment) {

  private static final int WAITING_WITHOUT_THREADS = 10_000;
  private static final int MAX_FORM_BYTES = 1 << 30;
  private static final int SERVER_THREADS = 200;
  private static final int SECURITY_FILTER_ORDER = -100;
  private static final String STRATEGY = "server.request.header.forwarded.strategy";
  private static final String BOOT_3_STRATEGY = "server.forward-headers-strategy";

  Addresses addresses() {
    return new Addresses(
        properties.ipv6Prefix(), AddressRange.parseAll("ratelimit.exempt", properties.exempt()));
  }

  List<AddressRange> trustedProxies() {
    return AddressRange.parseAll("ratelimit.trusted-proxies", properties.trustedProxies());
  }

  /** Whether Boot's forwarded-header support is on, as it is by default on a cloud platform. */
  boolean bootForwards() {
    return forwards(text(strategyProperty(), ""));
  }

  /** The name under which the strategy is set, since Boot 4.2 renamed the property. */
  private String strategyProperty() {
    return environment.containsProperty(STRATEGY) ? STRATEGY : BOOT_3_STRATEGY;
  }

  /** For a server that puts the leftmost forwarded entry in place of the peer. */
  void rejectNativeForwarding(String server) {
    String strategy = text(strategyProperty(), "");
    if (forwards(strategy) && !strategy.equalsIgnoreCase("framework")) {
      throw new InvalidConfigurationException(
          strategyProperty(),
          strategy.isEmpty() ? "native" : strategy,
          "on "
              + server
              + " this strategy, the default on a cloud platform such as Kubernetes, lets a"
              + " caller pick its own address",
          "framework, or none");
    }
  }

  /** As Boot reads it: with a slash in front and none behind, or empty. */
  String webFluxBasePath() {
    String path =
        StringUtils.trimTrailingCharacter(text("spring.webflux.base-path", "").strip(), '/');
    return path.isEmpty() || path.startsWith("/") ? path : "/" + path;
  }

  private boolean forwards(String strategy) {
    CloudPlatform platform = CloudPlatform.getActive(environment);
    return strategy.isEmpty()
        ? platform != null && platform.isUsingForwardHeaders()
        : !strategy.equalsIgnoreCase("none");
  }

  ForwardedHeader forwardedHeader() {
    String naming = Names.canonical(text("server.request.header.forwarded.naming", ""));
    return Objects.requireNonNullElse(
        properties.forwardedHeader(),
        naming.equals("rfc7239") ? ForwardedHeader.FORWARDED : ForwardedHeader.X_FORWARDED_FOR);
  }

  HttpLimiter.Options httpOptions(boolean secured) {
    return new HttpLimiter.Options(
        properties.clientIdHeader(),
        properties.headers(),
        properties.quotaPath(),
        HealthProbes.of(environment),
        secured);
  }

  /** On WebFlux and on virtual threads, a request that waits holds only its connection. */
  int maxWaiting(boolean reactive) {
    if (properties.maxWaiting() != null) {
      return properties.maxWaiting();
    }
    if (reactive
        || (Runtime.version().feature() >= 21
            && environment.getProperty("spring.threads.virtual.enabled", Boolean.class, false))) {
      return WAITING_WITHOUT_THREADS;
    }
    return number("server.tomcat.threads.max", number("server.jetty.threads.max", SERVER_THREADS))
        / 2;
  }

  /** The largest form that the server would parse. */
  int maxFormBytes() {
    String size =
        text(
            "server.tomcat.max-http-form-post-size",
            text("server.jetty.max-http-form-post-size", "2MB"));
    long bytes = DataSize.parse(size).toBytes();
    return (int) (bytes < 0 ? MAX_FORM_BYTES : Math.min(bytes, MAX_FORM_BYTES));
  }

  int securityFilterOrder() {
    return number("spring.security.filter.order", SECURITY_FILTER_ORDER);
  }

  boolean hasOwnRedisKeyPrefix() {
    return properties.redis().keyPrefix() != null || !text("spring.application.name", "").isEmpty();
  }

  String redisKeyPrefix() {
    String application =
        URLEncoder.encode(text("spring.application.name", "rl"), StandardCharsets.UTF_8);
    return Objects.requireNonNullElse(
        properties.redis().keyPrefix(), application.replace("*", "%2A"));
  }

  String jdbcKeyPrefix() {
    return Objects.requireNonNullElse(
        properties.jdbc().keyPrefix(), text("spring.application.name", "rl"));
  }

  private String text(String property, String otherwise) {
    return environment.getProperty(property, otherwise);
  }

  private int number(String property, int otherwise) {
    return environment.getProperty(property, Integer.class, otherwise);
  }
}
