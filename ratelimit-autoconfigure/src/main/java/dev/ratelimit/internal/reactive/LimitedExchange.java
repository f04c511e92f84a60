package dev.ratelimit.internal.reactive;

import dev.ratelimit.ReactiveKeyResolver;
import dev.ratelimit.internal.engine.InboundRequest;
import dev.ratelimit.internal.http.CallerQuotas;
import dev.ratelimit.internal.http.ForwardedHeader;
import dev.ratelimit.internal.http.LimitedRequest;
import dev.ratelimit.internal.http.Routes;
import dev.ratelimit.internal.http.SecurityUsers;
import dev.ratelimit.internal.rule.Claim;
import dev.ratelimit.internal.rule.Formula;
import dev.ratelimit.internal.rule.KeySource;
import dev.ratelimit.internal.rule.Rule;
import java.lang.reflect.Method;
import java.security.Principal;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpCookie;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.server.reactive.ServerHttpRequest;
import org.springframework.http.server.reactive.ServerHttpResponse;
import org.springframework.util.ClassUtils;
import org.springframework.web.reactive.HandlerMapping;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.server.ServerWebExchange;
import reactor.core.Exceptions;
import reactor.core.publisher.Mono;
import reactor.core.publisher.SignalType;
import reactor.util.context.Context;
import reactor.util.context.ContextView;

/**
 * A WebFlux request as the limiter reads it. What is asynchronous must be {@link #fetch fetched}.
 */
final class LimitedExchange extends LimitedRequest {
  private static final String ATTRIBUTE = InboundRequest.class.getName();
  private static final boolean HAS_SECURITY =
      ClassUtils.isPresent("org.springframework.security.core.Authentication", null);

  private final WebFluxLimiter webFlux;
  private final ServerHttpRequest arrived;
  private final @Nullable FormBody form;

  // Spring's forwarded-header support removes these, on Spring 6 from the original request too.
  private final @Nullable String forwardedFor;
  private final @Nullable String forwarded;

  private @Nullable ServerWebExchange exchange;
  private ContextView context = Context.empty();
  private @Nullable Principal principal;
  private Function<String, @Nullable String> formValues = name -> null;
  private @Nullable Map<Object, Supplier<@Nullable String>> resolved;
  private @Nullable Object enteredHandler;
  private boolean exposesHeaders;

  /** Why a parameter that was read has no clear value. An expression would swallow an exception. */
  private @Nullable ResponseStatusException unclear;

  LimitedExchange(WebFluxLimiter webFlux, ServerHttpRequest arrived, @Nullable FormBody form) {
    super(webFlux.http);
    this.webFlux = webFlux;
    this.arrived = arrived;
    this.form = form;
    forwardedFor = joined(ForwardedHeader.X_FORWARDED_FOR.headerName());
    forwarded = joined(ForwardedHeader.FORWARDED.headerName());
  }

  static @Nullable LimitedExchange of(ServerWebExchange exchange) {
    return exchange.getAttribute(ATTRIBUTE);
  }

  static @Nullable LimitedExchange of(ContextView context) {
    return context.getOrDefault(InboundRequest.class, null);
  }

  /** Puts this in the context of the request's work, and ends it however that work ends. */
  Mono<Void> around(Mono<Void> work, ServerHttpResponse response) {
    return work.doFinally(signal -> finish(signal, response))
        .contextWrite(outer -> outer.put(InboundRequest.class, this));
  }

  private void finish(SignalType signal, ServerHttpResponse response) {
    if (form != null) {
      form.dispose();
    }
    if (!awaitsEnd()) {
      if (signal != SignalType.ON_COMPLETE) {
        // Ends any wait, and gives back a charge that is on its way, on whichever thread.
        reservation().close();
      }
      return;
    }
    if (signal == SignalType.CANCEL && !response.isCommitted()) {
      hungUp();
    } else if (signal != SignalType.ON_COMPLETE) {
      brokeOff(null, response);
    }
    var view = new ResponseView(response);
    end(view.getStatus(), view);
  }

  void brokeOff(@Nullable Throwable cause, ServerHttpResponse response) {
    brokeOff(cause, response.isCommitted() ? new ResponseView(response).getStatus() : 0);
  }

  /** Takes up the latest exchange and context, which know the user. */
  void continueWith(ServerWebExchange latest, ContextView latestContext) {
    if (exchange == null) {
      latest.getAttributes().put(ATTRIBUTE, this);
    }
    exchange = latest;
    context = latestContext;
  }

  ServerWebExchange exchange() {
    return Objects.requireNonNull(exchange, "The request has not reached the limiter's filter");
  }

  /** The request with what the filters so far have changed in it. */
  private ServerHttpRequest latest() {
    return exchange == null ? arrived : exchange.getRequest();
  }

  /** What the matching rules of one of the two filters read. */
  Inputs inputsOfMatches(boolean afterSecurity) {
    Inputs all = Inputs.NONE;
    for (int i = 0; i < matches().size(); i++) {
      Routes.Match match = matches().get(i);
      Inputs inputs = webFlux.inputsOf(match.rule(), rules());
      if (match.needsUser() == afterSecurity) {
        all = all.and(inputs);
      } else if (afterSecurity && inputs.user()) {
        all = all.and(Inputs.USER);
      }
    }
    return all;
  }

  /** What is read to show the caller its quotas. */
  Inputs inputsOfQuotas() {
    return rules().rules().all().stream()
        .filter(CallerQuotas::lists)
        .map(rule -> webFlux.inputsOf(rule, rules()))
        .reduce(Inputs.USER, Inputs::and);
  }

  /** Never fails: what cannot be had is missing. */
  Mono<Void> fetch(Inputs inputs) {
    Mono<Void> done = inputs.user() ? fetchUser() : Mono.empty();
    if (inputs.form() && form != null) {
      done = done.then(form.values(exchange()).doOnNext(values -> formValues = values).then());
    }
    for (ReactiveKeyResolver resolver : inputs.resolvers()) {
      done = done.then(Mono.defer(() -> ask(resolver)));
    }
    return done;
  }

  Mono<Void> fetchUser() {
    return exchange()
        .getPrincipal()
        .filter(found -> !HAS_SECURITY || SecurityUsers.isKnown(found))
        .doOnNext(found -> principal = found)
        .onErrorComplete()
        .then();
  }

  private synchronized Map<Object, Supplier<@Nullable String>> resolved() {
    if (resolved == null) {
      resolved = new ConcurrentHashMap<>(2);
    }
    return resolved;
  }

  private Mono<Void> ask(ReactiveKeyResolver resolver) {
    if (resolved().containsKey(resolver)) {
      return Mono.empty();
    }
    return Mono.defer(() -> resolver.resolve(exchange()))
        .defaultIfEmpty("")
        .<Supplier<@Nullable String>>map(value -> () -> value)
        .onErrorResume(
            failure ->
                Mono.just(
                    () -> {
                      throw Exceptions.propagate(failure);
                    }))
        .doOnNext(answer -> resolved().put(resolver, answer))
        .then();
  }

  @Override
  public CompletableFuture<Void> prepare(Rule rule, @Nullable KeySource borrowed) {
    Inputs inputs = webFlux.inputsOf(rule, rules());
    return prepare(borrowed == null ? inputs : inputs.and(webFlux.inputsOf(borrowed)));
  }

  @Override
  public CompletableFuture<Void> prepare(Formula expression) {
    return prepare(Inputs.of(expression));
  }

  private CompletableFuture<Void> prepare(Inputs inputs) {
    return inputs.isEmpty() || exchange == null
        ? CompletableFuture.completedFuture(null)
        : fetch(inputs).contextWrite(context).toFuture();
  }

  /**
   * Turns away a request that hides which value it means, since it could spend one value's quota
   * and be served as another. WebFlux's login reads the form, and its handlers read the query.
   */
  @Override
  public Claim claim(Rule rule, Supplier<Claim> reading) {
    if (form == null || rule.isShadow()) {
      return reading.get();
    }
    synchronized (this) {
      unclear = null;
      Claim claim = reading.get();
      if (unclear != null) {
        throw unclear;
      }
      return claim;
    }
  }

  @Override
  public Executor executor() {
    return ServerConnection.eventLoopOf(arrived);
  }

  @Override
  public boolean entersHandler(Method method) {
    Object handler = attribute(HandlerMapping.BEST_MATCHING_HANDLER_ATTRIBUTE);
    if (handler == enteredHandler || !isHandledBy(handler, method)) {
      return false;
    }
    if (enteredHandler != null) {
      // Reached by a forward, so another handler has already run.
      reservation().workStarted();
    }
    enteredHandler = handler;
    return true;
  }

  @Override
  protected void quotasChanged() {
    if (exchange != null && !exchange.getResponse().isCommitted()) {
      writeQuotaHeaders(exchange.getResponse().getHeaders()::set);
      exposeHeaders();
    }
  }

  /** Lets a browser's script read the headers. As late as can be, since CORS replaces the list. */
  void exposeHeaders() {
    if (exposesHeaders || header(HttpHeaders.ORIGIN) == null) {
      return;
    }
    exposesHeaders = true;
    ServerHttpResponse response = exchange().getResponse();
    response.beforeCommit(
        () -> {
          HttpHeaders headers = response.getHeaders();
          String name = HttpHeaders.ACCESS_CONTROL_EXPOSE_HEADERS;
          String missing = limiter.headers().missingFrom(Headers.all(headers, name));
          if (missing != null && headers.getAccessControlAllowOrigin() != null) {
            headers.add(name, missing);
          }
          return Mono.empty();
        });
  }

  @Override
  protected String method() {
    return latest().getMethod().name();
  }

  @Override
  protected boolean hasQuery() {
    return latest().getURI().getRawQuery() != null;
  }

  @Override
  protected String findClient() {
    return limiter.clients().behind(ServerConnection.peerOf(arrived), this);
  }

  @Override
  public @Nullable String rawHeader(String name) {
    if (name.equalsIgnoreCase(ForwardedHeader.X_FORWARDED_FOR.headerName())) {
      return forwardedFor;
    }
    return name.equalsIgnoreCase(ForwardedHeader.FORWARDED.headerName()) ? forwarded : joined(name);
  }

  private @Nullable String joined(String header) {
    HttpHeaders headers = arrived.getHeaders();
    return headers.getFirst(header) == null ? null : String.join(",", Headers.all(headers, header));
  }

  @Nullable Principal principal() {
    return principal;
  }

  @Override
  public @Nullable String user() {
    return principal == null ? null : principal.getName();
  }

  @Override
  public boolean hasRole(String role) {
    return HAS_SECURITY && principal != null && SecurityUsers.hasRole(principal, role);
  }

  @Override
  public @Nullable String header(String name) {
    return latest().getHeaders().getFirst(name);
  }

  @Override
  public synchronized @Nullable String parameter(String name) {
    String inQuery = latest().getQueryParams().getFirst(name);
    String inForm = formValues.apply(name);
    if (inQuery != null && inForm != null && !inQuery.equals(inForm)) {
      unclear =
          new ResponseStatusException(
              HttpStatus.BAD_REQUEST, "The query and the form give different values for " + name);
    } else if (inQuery == null && inForm == null && form != null && form.wasSearchedInPart()) {
      unclear =
          new ResponseStatusException(
              HttpStatusCode.valueOf(413), "The form is too long to be searched for " + name);
    }
    return inQuery != null ? inQuery : inForm;
  }

  @Override
  public @Nullable String cookie(String name) {
    HttpCookie cookie = latest().getCookies().getFirst(name);
    return cookie == null ? null : cookie.getValue();
  }

  @Override
  protected @Nullable String handlersPathVariable(String name) {
    return attribute(HandlerMapping.URI_TEMPLATE_VARIABLES_ATTRIBUTE) instanceof Map<?, ?> variables
            && variables.get(name) instanceof String value
        ? value
        : null;
  }

  private @Nullable Object attribute(String name) {
    return exchange == null ? null : exchange.getAttribute(name);
  }

  @Override
  public @Nullable String resolve(Object resolver) {
    return resolved().getOrDefault(resolver, () -> null).get();
  }

  @Override
  public RequestView request() {
    return new RequestView(this, latest());
  }
}
