package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveKeyResolver;
import dev.ratelimit.internal.http.HttpLimiter;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.LiveRules;
import dev.ratelimit.internal.rule.Rule;
import dev.ratelimit.internal.rule.RuleSet;
import dev.ratelimit.internal.rule.WebStack;
import java.util.IdentityHashMap;
import java.util.Map;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.http.server.reactive.HttpHandler;
import org.springframework.http.server.reactive.HttpHandlerDecoratorFactory;
import org.springframework.util.function.SingletonSupplier;

/**
 * Opens a {@link LimitedExchange} for each request, and ends it. It stands around WebFlux's whole
 * handler, where the request still has its forwarded headers and an unread body, and where the
 * response is over only when the error handlers are done too.
 */
public final class WebFluxLimiter
    implements HttpHandlerDecoratorFactory, SmartInitializingSingleton {
  /** The types in which WebFlux meets rules. */
  public static final WebStack STACK =
      new WebStack(
          RequestView.class,
          ResponseView.class,
          ReactiveKeyResolver.class,
          resolver -> ((ReactiveKeyResolver) resolver).needsUser());

  final HttpLimiter http;
  private final BeanFactory beans;
  private final SingletonSupplier<LiveRules.View<Map<Rule, Inputs>>> inputs;

  public WebFluxLimiter(HttpLimiter http, LiveRules rules, BeanFactory beans) {
    this.http = http;
    this.beans = beans;
    // Not yet: this asks the application's resolver beans, which may need the limiter.
    inputs = SingletonSupplier.of(() -> rules.derive(this::inputsOfEach));
  }

  @Override
  public void afterSingletonsInstantiated() {
    inputs.obtain();
  }

  @SuppressWarnings("IdentityHashMapUsage") // a rule's own hash is costly
  private Map<Rule, Inputs> inputsOfEach(RuleSet rules) {
    Map<Rule, Inputs> all = new IdentityHashMap<>();
    rules.all().forEach(rule -> all.put(rule, Inputs.of(rule, beans)));
    return all;
  }

  Inputs inputsOf(Rule rule, LiveRules.Snapshot rules) {
    Inputs known = rules.get(inputs.obtain()).get(rule);
    return known != null ? known : Inputs.of(rule, beans);
  }

  Inputs inputsOf(KeySource source) {
    return Inputs.of(source, beans);
  }

  @Override
  public HttpHandler apply(HttpHandler handler) {
    return (request, response) -> {
      FormBody form = FormBody.of(request);
      return new LimitedExchange(this, request, form)
          .around(handler.handle(form == null ? request : form.request(), response), response);
    };
  }
}
