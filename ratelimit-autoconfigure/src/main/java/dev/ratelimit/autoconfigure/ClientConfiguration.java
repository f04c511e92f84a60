package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimitClock;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.client.LimitingExchangeFilter;
import dev.ratelimit.internal.client.LimitingInterceptor;
import dev.ratelimit.internal.client.OutboundLimiter;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import java.util.List;
import java.util.function.Supplier;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.web.client.RestClient;
import org.springframework.web.client.RestTemplate;
import org.springframework.web.reactive.function.client.WebClient;

/**
 * Puts the rules with {@code hosts} into the clients that Boot's builders make. The limiter is
 * fetched at the first call, since a bean that it needs may itself need a client.
 */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.web.client.RestClient")
final class ClientConfiguration {
  // In Boot 4 and in Boot 3.
  static final List<String> REST_CLIENT =
      List.of(
          "org.springframework.boot.restclient.RestClientCustomizer",
          "org.springframework.boot.web.client.RestClientCustomizer");
  static final List<String> REST_TEMPLATE =
      List.of(
          "org.springframework.boot.restclient.RestTemplateCustomizer",
          "org.springframework.boot.web.client.RestTemplateCustomizer");
  static final List<String> WEB_CLIENT =
      List.of(
          "org.springframework.boot.webclient.WebClientCustomizer",
          "org.springframework.boot.web.reactive.function.client.WebClientCustomizer");

  @Bean
  @Lazy(false) // it checks the rules
  static OutboundLimiter rateLimitOutboundLimiter(
      Engine engine,
      Claims claims,
      LiveRules rules,
      BuiltClients built,
      ObjectProvider<RateLimitClock> clock) {
    rules.derive(built::check);
    return new OutboundLimiter(engine, claims, rules, LimiterConfiguration.clockOf(clock));
  }

  private static Supplier<OutboundLimiter> limiterIn(BeanFactory beans) {
    return new LazyBean<>(() -> beans.getBean(OutboundLimiter.class));
  }

  @Bean
  static NamedCustomizer<?> rateLimitRestClientCustomizer(BeanFactory beans) {
    return new NamedCustomizer<>(
        REST_CLIENT,
        arguments -> {
          if (beans.getBean(BuiltClients.class).blockingClientIsLimited()) {
            ((RestClient.Builder) arguments[0])
                .requestInterceptors(new LimitingInterceptor(limiterIn(beans))::addTo);
          }
        });
  }

  @Bean
  @SuppressWarnings("removal") // applications still use it
  static NamedCustomizer<?> rateLimitRestTemplateCustomizer(BeanFactory beans) {
    return new NamedCustomizer<>(
        REST_TEMPLATE,
        arguments -> {
          if (beans.getBean(BuiltClients.class).blockingClientIsLimited()) {
            new LimitingInterceptor(limiterIn(beans))
                .addTo(((RestTemplate) arguments[0]).getInterceptors());
          }
        });
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.reactive.function.client.WebClient")
  static final class Reactive {
    @Bean
    static NamedCustomizer<?> rateLimitWebClientCustomizer(BeanFactory beans) {
      return new NamedCustomizer<>(
          WEB_CLIENT,
          arguments -> {
            beans.getBean(BuiltClients.class).noteLimitedClient();
            ((WebClient.Builder) arguments[0])
                .filters(new LimitingExchangeFilter(limiterIn(beans))::addTo);
          });
    }
  }
}
