package dev.ratelimit.autoconfigure;

import dev.ratelimit.RateLimiter;
import dev.ratelimit.internal.engine.DisabledLimiter;
import dev.ratelimit.internal.reactive.ReactiveHandlerArguments;
import dev.ratelimit.internal.servlet.CurrentRequest;
import dev.ratelimit.internal.servlet.HandlerArguments;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.core.type.AnnotatedTypeMetadata;

/**
 * Sets up the rate limiter, or under {@code ratelimit.enabled=false} one that admits everything.
 */
@AutoConfiguration
@ImportRuntimeHints(RateLimitRuntimeHints.class)
public final class RateLimitAutoConfiguration {

  @Configuration(proxyBeanMethods = false)
  @Conditional(IsEnabled.class)
  @Import({
    AlgorithmConfiguration.class,
    LimiterConfiguration.class,
    JdbcConfiguration.class,
    RedisConfiguration.class,
    AspectConfiguration.class,
    HttpConfiguration.class,
    ClientConfiguration.class,
    OpenApiConfiguration.class,
    IntegrationsConfiguration.class
  })
  static final class Enabled {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static final class WebFluxArguments {
    @Bean
    ReactiveHandlerArguments rateLimitHandlerArguments() {
      return new ReactiveHandlerArguments();
    }
  }

  /** A handler that takes a reservation must work while limiting is disabled too. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
  @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
  static final class MvcArguments {

    @Bean
    HandlerArguments rateLimitHandlerArguments(ObjectProvider<CurrentRequest> requests) {
      return new HandlerArguments(requests);
    }
  }

  @Bean
  @Conditional(IsDisabled.class)
  @ConditionalOnMissingBean
  RateLimiter disabledRateLimiter() {
    LogFactory.getLog(RateLimitAutoConfiguration.class)
        .warn("Nothing is limited, because ratelimit.enabled is false");
    return new DisabledLimiter();
  }

  /** Reads "off" and "no" as the binder does. A misspelt value enables, and is then reported. */
  static class IsEnabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      String enabled =
          Binder.get(context.getEnvironment())
              .bind("ratelimit.enabled", String.class)
              .orElseGet(() -> "");
      return !enabled.strip().matches("(?i)false|off|no|0");
    }
  }

  static final class IsDisabled extends IsEnabled {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata metadata) {
      return !super.matches(context, metadata);
    }
  }
}
