package dev.ratelimit.autoconfigure;

import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.LazyBean;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.http.OwnErrorPages;
import dev.ratelimit.internal.servlet.AfterSecurityFilter;
import dev.ratelimit.internal.servlet.AuthenticationListener;
import dev.ratelimit.internal.servlet.BeforeSecurityFilter;
import dev.ratelimit.internal.servlet.CurrentRequest;
import dev.ratelimit.internal.servlet.DefaultRefusalWriter;
import dev.ratelimit.internal.servlet.ErrorTemplates;
import dev.ratelimit.internal.servlet.FailedDispatchFilter;
import dev.ratelimit.internal.servlet.RefusalResolver;
import dev.ratelimit.internal.servlet.RefusalResponses;
import jakarta.servlet.DispatcherType;
import jakarta.servlet.Filter;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.AbstractFilterRegistrationBean;
import org.springframework.boot.web.servlet.FilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.Ordered;
import org.springframework.web.servlet.ViewResolver;

/** The filter, and the answers to refused requests. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
final class ServletConfiguration {

  @Bean
  OwnFilters rateLimitOwnFilters(ConfigurableListableBeanFactory beans) {
    return OwnFilters.among(beans, Filter.class, AbstractFilterRegistrationBean.class);
  }

  @Bean
  CurrentRequest rateLimitCurrentRequest(HttpLimiter limiter) {
    return new CurrentRequest(limiter);
  }

  @Bean
  RefusalResponses rateLimitRefusals(
      HttpLimiter limiter,
      ObjectProvider<RefusalWriter> writers,
      ObjectProvider<ErrorTemplates> templates,
      ApplicationContext context) {
    var builtIn = new DefaultRefusalWriter(new OwnErrorPages(context), templates.getIfAvailable());
    LazyBean<RefusalWriter> writer = new LazyBean<>(() -> writers.getIfAvailable(() -> builtIn));
    return new RefusalResponses(limiter, writer);
  }

  @Bean
  BeforeSecurityFilter rateLimitFilterBeforeSecurity(
      Settings settings, HttpLimiter limiter, RefusalResponses refusals) {
    return new BeforeSecurityFilter(
        limiter, refusals, settings.maxFormBytes(), settings.securityFilterOrder());
  }

  @Bean
  AfterSecurityFilter rateLimitFilterAfterSecurity(
      Settings settings, HttpLimiter limiter, RefusalResponses refusals) {
    return new AfterSecurityFilter(limiter, refusals, settings.maxFormBytes());
  }

  @Bean
  FilterRegistrationBean<FailedDispatchFilter> rateLimitFailedDispatchFilter() {
    var registration = new FilterRegistrationBean<>(new FailedDispatchFilter());
    registration.setDispatcherTypes(DispatcherType.ASYNC);
    registration.setOrder(Ordered.HIGHEST_PRECEDENCE);
    return registration;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
  static final class Mvc {
    @Bean
    ErrorTemplates rateLimitErrorTemplates(ObjectProvider<ViewResolver> resolvers) {
      return new ErrorTemplates(resolvers);
    }

    @Bean
    RefusalResolver rateLimitRefusalResolver(
        RefusalResponses refusals, ApplicationContext context) {
      return new RefusalResolver(refusals, context);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = "org.springframework.security.authentication.event.AbstractAuthenticationEvent")
  static final class Security {
    @Bean
    AuthenticationListener rateLimitAuthenticationListener() {
      return new AuthenticationListener();
    }
  }
}
