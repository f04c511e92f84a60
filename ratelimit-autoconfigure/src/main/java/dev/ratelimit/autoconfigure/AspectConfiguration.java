package dev.ratelimit.autoconfigure;

import dev.ratelimit.aop.AnnotatedMethods;
import dev.ratelimit.aop.OutermostPostProcessor;
import dev.ratelimit.aop.RateLimitedInterceptor;
import dev.ratelimit.aop.RateLimitedPostProcessor;
import dev.ratelimit.limiter.Visit;
import dev.ratelimit.rule.RuleFactory;
import dev.ratelimit.rule.Rules;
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
  AnnotatedMethods rateLimitedMethods(Rules rules, RuleFactory factory, Environment environment) {
    return new AnnotatedMethods(rules, factory, environment);
  }

  @Bean
  RateLimitedInterceptor rateLimitedInterceptor(
      AnnotatedMethods methods,
      Rules rules,
      LimiterHolder holder,
      ObjectProvider<Visit.Finder> visits) {
    return new RateLimitedInterceptor(
        methods, rules, holder.limiter(), visits.getIfAvailable(() -> () -> null));
  }
}
