package dev.ratelimit.autoconfigure;

import dev.ratelimit.RefusalWriter;
import dev.ratelimit.internal.engine.Engine;
import dev.ratelimit.internal.http.Forwarding;
import dev.ratelimit.internal.rule.Claims;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.servlet.AuthenticationOutcomes;
import dev.ratelimit.internal.servlet.ClientAddresses;
import dev.ratelimit.internal.servlet.ProblemWriter;
import dev.ratelimit.internal.servlet.QuotaHeaders;
import dev.ratelimit.internal.servlet.RateLimitFilter;
import dev.ratelimit.internal.servlet.RefusalResolver;
import dev.ratelimit.internal.servlet.Refusals;
import dev.ratelimit.internal.servlet.ServletInboundRequests;
import jakarta.servlet.Filter;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.web.servlet.AbstractFilterRegistrationBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.function.SingletonSupplier;

/** The filter, and the answers to refused requests. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
final class ServletConfiguration {

  @Bean
  OwnFilters rateLimitOwnFilters(ConfigurableListableBeanFactory beans) {
    return OwnFilters.among(beans, Filter.class, AbstractFilterRegistrationBean.class);
  }

  @Bean
  ServletInboundRequests rateLimitVisits(
      Settings settings,
      Forwarding forwarding,
      LiveRules rules,
      Engine engine,
      Claims claims,
      BeanFactory beans) {
    if (beans.containsBean("undertowServletWebServerFactory")) {
      settings.rejectUndertowsForwarding();
    }
    var clients = new ClientAddresses(forwarding);
    var headers = new QuotaHeaders(settings.properties().headers());
    return new ServletInboundRequests(
        rules,
        engine,
        claims,
        clients,
        settings.addresses(),
        headers,
        beans.containsBean(LimiterConfiguration.SECURITY_FILTER));
  }

  @Bean
  Refusals rateLimitRefusals(ServletInboundRequests visits, ObjectProvider<RefusalWriter> writers) {
    SingletonSupplier<RefusalWriter> writer =
        SingletonSupplier.of(() -> writers.getIfAvailable(ProblemWriter::new));
    return new Refusals(visits.headers(), writer::obtain);
  }

  @Bean
  @Lazy(false) // checks the path patterns
  RateLimitFilter rateLimitFilterBeforeSecurity(
      Settings settings, ServletInboundRequests visits, Refusals refusals) {
    return RateLimitFilter.beforeSecurity(
        visits, refusals, settings.properties().clientIdHeader(), settings.securityFilterOrder());
  }

  @Bean
  RateLimitFilter rateLimitFilterAfterSecurity(Settings settings, Refusals refusals) {
    return RateLimitFilter.afterSecurity(refusals, settings.properties().clientIdHeader());
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.web.servlet.DispatcherServlet")
  static final class Mvc {
    @Bean
    RefusalResolver rateLimitRefusalResolver(Refusals refusals, ApplicationContext context) {
      return new RefusalResolver(refusals, context);
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(
      name = "org.springframework.security.authentication.event.AbstractAuthenticationEvent")
  static final class Security {
    @Bean
    AuthenticationOutcomes rateLimitAuthenticationOutcomes() {
      return new AuthenticationOutcomes();
    }
  }
}
