package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.ops.Meters;
import dev.ratelimit.internal.ops.MicrometerMeters;
import dev.ratelimit.internal.ops.RateLimitEndpoint;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.store.StoreHealth;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** What the limiter uses only where the application has it. */
@Configuration(proxyBeanMethods = false)
final class IntegrationsConfiguration {

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "io.micrometer.core.instrument.MeterRegistry")
  static final class Micrometer {
    @Bean
    Meters rateLimitMeters(ObjectProvider<MeterRegistry> registries) {
      MeterRegistry registry = registries.getIfUnique();
      return registry == null ? Meters.NONE : new MicrometerMeters(registry);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name =
          "org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint")
  static final class Actuator {
    @Bean
    @ConditionalOnAvailableEndpoint
    RateLimitEndpoint rateLimitEndpoint(
        Engine engine,
        Claims claims,
        AnnotatedMethods annotated,
        Stores stores,
        StoreHealth health) {
      return new RateLimitEndpoint(
          engine, claims, annotated::allRules, stores.defaultName(), health);
    }
  }
}
