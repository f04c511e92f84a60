package dev.ratelimit.internal.reactive;

import dev.ratelimit.internal.PrivateMembers;
import dev.ratelimit.internal.http.Authenticated;
import dev.ratelimit.internal.http.SecurityEvents;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.core.Ordered;
import org.springframework.security.core.Authentication;
import org.springframework.security.web.server.SecurityWebFilterChain;
import org.springframework.security.web.server.WebFilterChainProxy;
import org.springframework.security.web.server.WebFilterExchange;
import org.springframework.security.web.server.authentication.AuthenticationWebFilter;
import org.springframework.security.web.server.authentication.ServerAuthenticationFailureHandler;
import org.springframework.security.web.server.authentication.ServerAuthenticationSuccessHandler;
import org.springframework.security.web.server.authentication.ServerFormLoginAuthenticationConverter;
import org.springframework.security.web.server.authentication.logout.LogoutWebFilter;
import org.springframework.security.web.server.authentication.logout.ServerLogoutSuccessHandler;
import org.springframework.web.server.ServerWebExchange;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;

/**
 * Tells a request how Spring Security's authentication of it went. Reactive Security publishes no
 * events, so this wraps what each of its filters does on success and on failure.
 *
 * <p>It is also a filter right behind Security, so that a bean that a later filter calls finds the
 * user.
 */
public final class SecurityObserver implements WebFilter, Ordered, SmartInitializingSingleton {
  private final ListableBeanFactory beans;

  public SecurityObserver(ListableBeanFactory beans) {
    this.beans = beans;
  }

  @Override
  public void afterSingletonsInstantiated() {
    Flux.fromIterable(beans.getBeanProvider(WebFilterChainProxy.class))
        .concatMapIterable(
            proxy -> PrivateMembers.<List<SecurityWebFilterChain>>read(proxy, "filters"))
        .concatMap(SecurityWebFilterChain::getWebFilters)
        .concatWith(Flux.fromIterable(beans.getBeanProvider(AuthenticationWebFilter.class)))
        .distinct()
        .toIterable()
        .forEach(
            filter -> {
              if (filter instanceof AuthenticationWebFilter authentication) {
                observe(authentication);
              } else if (filter instanceof LogoutWebFilter logout) {
                observe(logout);
              }
            });
  }

  private static void observe(AuthenticationWebFilter filter) {
    ServerAuthenticationSuccessHandler success =
        PrivateMembers.read(filter, "authenticationSuccessHandler");
    ServerAuthenticationFailureHandler failure =
        PrivateMembers.read(filter, "authenticationFailureHandler");
    Object converter = PrivateMembers.read(filter, "authenticationConverter");
    boolean formLogin = converter instanceof ServerFormLoginAuthenticationConverter;
    filter.setAuthenticationSuccessHandler(
        (step, user) -> succeeded(step, user, formLogin, success));
    filter.setAuthenticationFailureHandler(
        (step, cause) -> {
          tell(step, limited -> limited.authenticationFailed(formLogin));
          return failure.onAuthenticationFailure(step, cause);
        });
  }

  /**
   * A filter that answers the request is a login. One that passes it on may only have read a token.
   */
  private static Mono<Void> succeeded(
      WebFilterExchange step,
      Authentication user,
      boolean formLogin,
      ServerAuthenticationSuccessHandler handler) {
    LimitedExchange limited = LimitedExchange.of(step.getExchange());
    if (limited == null || limited.matches().isEmpty()) {
      return handler.onAuthenticationSuccess(step, user);
    }
    Authenticated asLogin = SecurityEvents.how(user, Authenticated.BY_LOGIN_FILTER);
    limited.authenticated(
        formLogin || asLogin == Authenticated.WITHOUT_LOGIN ? asLogin : Authenticated.OTHERWISE);
    var passedOn = new AtomicBoolean();
    WebFilterChain chain =
        exchange -> {
          passedOn.set(true);
          return step.getChain().filter(exchange);
        };
    return handler
        .onAuthenticationSuccess(new WebFilterExchange(step.getExchange(), chain), user)
        .doOnSuccess(
            done -> {
              if (!passedOn.get()) {
                limited.authenticated(asLogin);
              }
            });
  }

  /** Security answers a logout itself, and yet it is no failed login. */
  private static void observe(LogoutWebFilter filter) {
    ServerLogoutSuccessHandler success = PrivateMembers.read(filter, "logoutSuccessHandler");
    filter.setLogoutSuccessHandler(
        (step, user) -> {
          tell(step, limited -> limited.authenticated(Authenticated.WITHOUT_LOGIN));
          return success.onLogoutSuccess(step, user);
        });
  }

  private static void tell(WebFilterExchange step, Consumer<LimitedExchange> news) {
    Optional.ofNullable(LimitedExchange.of(step.getExchange())).ifPresent(news);
  }

  @Override
  public int getOrder() {
    return RateLimitWebFilter.SECURITY_ORDER + 1;
  }

  @Override
  public Mono<Void> filter(ServerWebExchange exchange, WebFilterChain chain) {
    LimitedExchange limited = LimitedExchange.of(exchange);
    return limited == null
        ? chain.filter(exchange)
        : Mono.deferContextual(
            context -> {
              limited.continueWith(exchange, context);
              return chain.filter(exchange);
            });
  }
}
