package dev.ratelimit.autoconfigure;

import dev.ratelimit.internal.aop.AnnotatedMethods;
import dev.ratelimit.internal.aop.OutermostPostProcessor;
import dev.ratelimit.internal.aop.RateLimitedInterceptor;
import dev.ratelimit.internal.aop.RateLimitedPostProcessor;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.RuleFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;

/** The aspect behind the annotation. */
@Configuration(proxyBeanMethods = false)
final class AspectConfiguration {

  @Bean
  static RateLimitedPostProcessor rateLimitedPostProcessor(
      ObjectProvider<RateLimitedInterceptor> interceptor) {
    return new RateLimitedPostProcessor(interceptor::getObject);
  }

  @Bean
  static OutermostPostProcessor rateLimitedOutermostPostProcessor() {
    return new OutermostPostProcessor();
  }

  @Bean
  AnnotatedMethods rateLimitedMethods(
      LiveRules rules, RuleFactory factory, Environment environment) {
    return new AnnotatedMethods(rules, factory, environment);
  }

  @Bean
  RateLimitedInterceptor rateLimitedInterceptor(
      AnnotatedMethods methods,
      LiveRules rules,
      Engine engine,
      Claims claims,
      ObjectProvider<InboundRequest.Finder> visits) {
    return new RateLimitedInterceptor(
        methods, rules, engine, claims, visits.getIfAvailable(() -> () -> null));
  }
}
