package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.http.ClientAddresses;
import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** What both web stacks share, and each one's own part. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication
@Import({ServletConfiguration.class, WebFluxConfiguration.class})
final class HttpConfiguration {
  /** With Boot's native forwarded-header support, these hide the socket's peer. */
  private static final Map<String, String> SERVERS_THAT_BELIEVE_CALLERS =
      Map.of(
          "undertowServletWebServerFactory", "Undertow",
          "undertowReactiveWebServerFactory", "Undertow",
          "jettyReactiveWebServerFactory", "Jetty under WebFlux");

  @Bean
  @Lazy(false) // checks the path patterns
  HttpLimiter rateLimitHttpLimiter(
      Settings settings,
      Forwarding forwarding,
      LiveRules rules,
      Engine engine,
      Claims claims,
      BeanFactory beans) {
    SERVERS_THAT_BELIEVE_CALLERS.forEach(
        (factory, server) -> {
          if (beans.containsBean(factory)) {
            settings.rejectNativeForwarding(server);
          }
        });
    return new HttpLimiter(
        rules,
        engine,
        claims,
        new ClientAddresses(forwarding, settings.addresses()),
        settings.httpOptions(LimiterConfiguration.isSecured(beans)));
  }
}
