package dev.ratelimit.internal.aop;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import dev.ratelimit.RateLimited;
import dev.ratelimit.RateLimiter;
import dev.ratelimit.autoconfigure.RateLimitAutoConfiguration;
import jakarta.servlet.Filter;
import jakarta.servlet.http.HttpServletRequestWrapper;
import java.security.Principal;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.WebApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.SmartLifecycle;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.context.support.ApplicationObjectSupport;
import org.springframework.core.Ordered;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.MockHttpServletResponse;
import org.springframework.security.authentication.UsernamePasswordAuthenticationToken;
import org.springframework.security.core.context.SecurityContextHolder;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;

/** The annotation beside the container's callbacks, and in a request outside Spring MVC. */
class SurroundingsTest {

  private final WebApplicationContextRunner runner =
      new WebApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(RateLimitAutoConfiguration.class))
          .withPropertyValues(
              "ratelimit.rules.user.limit=5",
              "ratelimit.rules.user.window=1h",
              "ratelimit.rules.user.key=user-id",
              "ratelimit.rules.all.limit=5",
              "ratelimit.rules.all.window=1h",
              "ratelimit.rules.all.paths=/**")
          .withBean(Service.class);

  private final MockHttpServletRequest request = new MockHttpServletRequest("GET", "/a");
  private final ServletRequestAttributes attributes = new ServletRequestAttributes(request);

  static class Service {
    @RateLimited("user")
    void call() {}
  }

  record Early(Service service) implements BeanPostProcessor, Ordered {
    @Override
    public int getOrder() {
      return 0;
    }
  }

  record Late(Service service) implements BeanPostProcessor {}

  @RateLimited(value = "user", key = "'ann'")
  static class Managed extends ApplicationObjectSupport
      implements SmartLifecycle, ApplicationListener<ContextRefreshedEvent> {
    void call() {}

    @Override
    public void onApplicationEvent(ContextRefreshedEvent event) {}

    @Override
    public void start() {}

    @Override
    public void stop() {}

    @Override
    public boolean isRunning() {
      return false;
    }
  }

  @AfterEach
  void clearThread() {
    RequestContextHolder.resetRequestAttributes();
    SecurityContextHolder.clearContext();
  }

  private static long leftToAnn(ApplicationContext context) {
    return context.getBean(RateLimiter.class).peek("user", "ann").remaining();
  }

  @Test
  void aBeanCreatedTooEarlyForAProxyStopsStartUp() {
    runner
        .withBean("early", Early.class)
        .run(
            context ->
                assertThat(context).getFailure().hasMessageContainingAll("too early", "'early'"));
    runner.withBean(Late.class).run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void aClassesAnnotationLeavesOutSpringsMethods() {
    runner
        .withBean(Managed.class)
        .run(
            context -> {
              context.getBean(Managed.class).call();
              assertThat(leftToAnn(context)).isEqualTo(4);
            });
  }

  @Test
  void aFinishedRequestIsNoRequest() {
    runner.run(
        context -> {
          attributes.requestCompleted();
          RequestContextHolder.setRequestAttributes(attributes);
          assertThatIllegalStateException()
              .isThrownBy(context.getBean(Service.class)::call)
              .withMessageContaining("outside a request");
        });
  }

  @Test
  void springSecuritysUserIsFoundBehindAnEarlierRequest() {
    runner
        .withBean("springSecurityFilterChain", Object.class)
        .run(
            context -> {
              RequestContextHolder.setRequestAttributes(attributes);
              SecurityContextHolder.getContext()
                  .setAuthentication(
                      UsernamePasswordAuthenticationToken.authenticated("ann", "", List.of()));
              context.getBean(Service.class).call();
              assertThat(leftToAnn(context)).isEqualTo(4);
            });
  }

  @Test
  void theWrapperThatTheFilterSawIsKept() {
    var wrapped =
        new HttpServletRequestWrapper(request) {
          @Override
          public Principal getUserPrincipal() {
            return () -> "ann";
          }
        };
    runner.run(
        context -> {
          RequestContextHolder.setRequestAttributes(attributes);
          context
              .getBean("rateLimitFilterBeforeSecurity", Filter.class)
              .doFilter(
                  wrapped,
                  new MockHttpServletResponse(),
                  (in, out) -> context.getBean(Service.class).call());
          assertThat(leftToAnn(context)).isEqualTo(4);
        });
  }
}
