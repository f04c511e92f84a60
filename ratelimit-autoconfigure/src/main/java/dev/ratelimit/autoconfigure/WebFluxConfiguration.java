package dev.ratelimit.autoconfigure;

import dev.ratelimit.ReactiveRefusalWriter;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.OwnErrorPages;
import dev.ratelimit.internal.reactive.AfterSecurityWebFilter;
import dev.ratelimit.internal.reactive.AuthenticationManagerObserver;
import dev.ratelimit.internal.reactive.BeforeSecurityWebFilter;
import dev.ratelimit.internal.reactive.DefaultRefusalWriter;
import dev.ratelimit.internal.reactive.ExceptionHandlers;
import dev.ratelimit.internal.reactive.RefusalResponses;
import dev.ratelimit.internal.reactive.RequestPaths;
import dev.ratelimit.internal.reactive.SecurityObserver;
import dev.ratelimit.internal.reactive.WebFluxLimiter;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.WebStack;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.web.reactive.result.view.ViewResolver;
import org.springframework.web.server.WebFilter;

/** The filters of WebFlux and the reactive gateway, and the answers to refused requests. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
final class WebFluxConfiguration {
  @Bean
  WebStack rateLimitWebStack() {
    return WebFluxLimiter.STACK;
  }

  @Bean
  OwnFilters rateLimitOwnFilters(ConfigurableListableBeanFactory beans) {
    return OwnFilters.among(beans, WebFilter.class);
  }

  @Bean
  @Lazy(false) // looks up the resolver beans
  WebFluxLimiter rateLimitWebFluxLimiter(HttpLimiter limiter, LiveRules rules, BeanFactory beans) {
    return new WebFluxLimiter(limiter, rules, beans);
  }

  @Bean
  RefusalResponses rateLimitRefusals(
      HttpLimiter limiter,
      ObjectProvider<ReactiveRefusalWriter> writers,
      ObjectProvider<ViewResolver> views,
      ApplicationContext context) {
    var builtIn = new DefaultRefusalWriter(new OwnErrorPages(context), views);
    LazyBean<ReactiveRefusalWriter> writer =
        new LazyBean<>(() -> writers.getIfAvailable(() -> builtIn));
    return new RefusalResponses(limiter, writer);
  }

  @Bean
  BeforeSecurityWebFilter rateLimitFilterBeforeSecurity(
      Settings settings, WebFluxLimiter limiter, RefusalResponses refusals, BeanFactory beans) {
    var paths =
        new RequestPaths(
            settings.webFluxBasePath(), beans.containsBean("routePredicateHandlerMapping"));
    return new BeforeSecurityWebFilter(limiter, refusals, paths);
  }

  @Bean
  AfterSecurityWebFilter rateLimitFilterAfterSecurity(
      WebFluxLimiter limiter, RefusalResponses refusals, ExceptionHandlers handlers) {
    return new AfterSecurityWebFilter(limiter, refusals, handlers);
  }

  @Bean
  ExceptionHandlers rateLimitExceptionHandlers(ApplicationContext context) {
    return new ExceptionHandlers(context);
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.security.web.server.WebFilterChainProxy")
  static final class Security {
    @Bean
    SecurityObserver rateLimitSecurityObserver(ListableBeanFactory beans) {
      return new SecurityObserver(beans);
    }

    @Bean
    static AuthenticationManagerObserver rateLimitAuthenticationManagerObserver() {
      return new AuthenticationManagerObserver();
    }
  }
}
