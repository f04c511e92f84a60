package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.http.Authenticated;
import java.lang.reflect.Modifier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.security.authentication.ReactiveAuthenticationManager;
import org.springframework.security.core.Authentication;
import org.springframework.security.core.AuthenticationException;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/**
 * Sees an application's own login succeed: a handler that has the credentials checked by a {@link
 * ReactiveAuthenticationManager} bean. On the servlet stack, Security's events tell that.
 */
public final class AuthenticationManagerObserver implements BeanPostProcessor {
  @Override
  public Object postProcessAfterInitialization(Object bean, String name) {
    if (!(bean instanceof ReactiveAuthenticationManager)) {
      return bean;
    }
    var proxy = new ProxyFactory(bean);
    proxy.setProxyTargetClass(true);
    proxy.addAdvice((MethodInterceptor) AuthenticationManagerObserver::observe);
    // A final class may be injected by its own type, which no proxy can have.
    boolean isFinal = Modifier.isFinal(bean.getClass().getModifiers());
    return isFinal && !ClassUtils.isLambdaClass(bean.getClass()) ? bean : proxy.getProxy();
  }

  private static @Nullable Object observe(MethodInvocation call) throws Throwable {
    Object result = call.proceed();
    if (call.getMethod().getName().equals("authenticate")
        && result instanceof Mono<?> outcome
        && call.getArguments().length == 1
        && call.getArguments()[0] instanceof Authentication tried) {
      // Now, since a manager may erase them.
      String credentials = String.valueOf(tried.getCredentials());
      return Mono.deferContextual(
          context -> {
            LimitedExchange limited = LimitedExchange.of(context);
            return limited == null
                ? outcome
                : outcome
                    .doOnNext(user -> accepted(limited, credentials))
                    .doOnError(AuthenticationException.class, e -> limited.authenticationDoubted());
          });
    }
    return result;
  }

  /** A token that came along in a header is the caller's own, and says nothing of a guess. */
  private static void accepted(LimitedExchange limited, String credentials) {
    if (limited.matches().isEmpty() && !limited.isLoginAttempt()) {
      return;
    }
    boolean isToken =
        limited.exchange().getRequest().getHeaders().toSingleValueMap().values().stream()
            .flatMap(header -> Stream.of(header.split("[ ;]", -1)))
            .anyMatch(word -> word.equals(credentials) || word.endsWith("=" + credentials));
    limited.authenticated(isToken ? Authenticated.WITHOUT_LOGIN : Authenticated.OTHERWISE);
  }
}
