package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.ops.Meters;
import dev.ratelimit.internal.ops.MicrometerMeters;
import dev.ratelimit.internal.ops.RateLimitEndpoint;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.InvalidConfigurationException;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.store.StoreHealth;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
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

  /** The filter is a servlet filter, so here a rule with paths would be silently idle. */
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
  static final class Reactive {
    @Bean
    SmartInitializingSingleton rateLimitPathCheck(LiveRules rules) {
      return () -> rules.derive(Reactive::withoutPaths);
    }

    private static RuleSet withoutPaths(RuleSet rules) {
      for (Rule rule : rules.all()) {
        if (!rule.scope().paths().isEmpty()) {
          throw new InvalidConfigurationException(
              "ratelimit.rules." + rule.name() + ".paths",
              rule.scope().paths(),
              "only a servlet application is limited by path, and this one is reactive",
              "a rule without paths, called through RateLimiter.tryAcquireAsync");
        }
      }
      return rules;
    }
  }
}
